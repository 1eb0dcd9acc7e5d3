-- name: count
SELECT count(*) FROM run WHERE started < ?1 AND NOT flags & ?2;

-- name: next
SELECT id, started FROM run WHERE started < ?1 AND NOT flags & ?2 AND started >= ?3
ORDER BY started LIMIT ?4;

-- name: mark
UPDATE run SET flags = flags | ?2 WHERE id = ?1;
