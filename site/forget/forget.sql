-- name: clusters
SELECT count(*), group_concat(text, ', ') FROM name WHERE id IN (
    SELECT cluster FROM job WHERE job_id = ?1 UNION SELECT cluster FROM job WHERE task = ?1
    UNION SELECT cluster FROM run WHERE job_id = ?1);

-- name: overwrite_deleted
PRAGMA secure_delete = ON;

-- name: other_uses
SELECT (SELECT count(*) FROM name WHERE instr(text, ?1))
     + (SELECT count(*) FROM executable WHERE instr(path, ?1) OR instr(script, ?1))
     + (SELECT count(*) FROM job WHERE instr(name, ?1) OR instr(step_name, ?1));

-- name: raw_id
-- An array task has two ids, and its runs know only the raw one.
SELECT job_id FROM job
WHERE task = ?1 AND (?2 IS NULL OR cluster = (SELECT id FROM name WHERE text = ?2))
ORDER BY submitted DESC LIMIT 1;

-- name: owners
SELECT count(*), group_concat(text, ', ') FROM name WHERE id IN (
    SELECT user FROM job
    WHERE job_id = ?1 AND (?2 IS NULL OR cluster = (SELECT id FROM name WHERE text = ?2)));

-- name: components
SELECT DISTINCT job_id FROM job
WHERE leader = ?1 AND (?2 IS NULL OR cluster = (SELECT id FROM name WHERE text = ?2));
