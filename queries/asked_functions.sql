-- name: clear
DELETE FROM asked_function;

-- name: add_all
-- Unless they are named, only collectives and sends have sizes that count.
INSERT INTO asked_function
SELECT id, class IN ('collective', 'p2p') AND role != 'receive' FROM function;

-- name: add_class
INSERT OR IGNORE INTO asked_function SELECT id, role != 'receive' FROM function WHERE class = ?1;

-- name: add_name
REPLACE INTO asked_function SELECT id, 1 FROM function WHERE plain = ?1;

-- name: keep_class
DELETE FROM asked_function WHERE id IN (SELECT id FROM function WHERE class != ?1);
