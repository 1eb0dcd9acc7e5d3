-- name: is_taken
-- A temporary view would hide the table from every other statement.
SELECT 1 FROM sqlite_master WHERE name = ?1 COLLATE NOCASE;

-- name: make_view
CREATE TEMP VIEW "%w" AS %s;

-- name: drop_view
DROP VIEW temp."%w";
