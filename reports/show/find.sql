-- name: by_run_id
SELECT id FROM run WHERE run_id = ?1;

-- name: by_job_id
-- An array task has a second id, such as 5_0.
SELECT id FROM run
WHERE job_id = ?1
   OR (job_id IN (SELECT job_id FROM job WHERE task = ?1)
       AND job IN (SELECT id FROM job WHERE task = ?1))
ORDER BY started, id;
