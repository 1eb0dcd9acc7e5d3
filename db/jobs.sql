-- name: attempts
SELECT id, cluster, user, submitted, started, ended FROM job WHERE job_id = ?1;

-- name: attempts_of_task
SELECT id, cluster, user, submitted, started, ended FROM job WHERE task = ?1;

-- name: read
SELECT cluster, user, submitted, started, ended, project, partition, seconds, nodes, cores,
       synthetic, job_id, name, state, step_name, task, leader
FROM job WHERE id = ?1;

-- name: insert
INSERT OR FAIL INTO job (
    cluster, user, submitted, started, ended, project, partition, seconds, nodes, cores,
    synthetic, job_id, name, state, step_name, task, leader, core_hours)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18);

-- name: update
UPDATE job
SET (cluster, user, submitted, started, ended, project, partition, seconds, nodes, cores,
     synthetic, job_id, name, state, step_name, task, leader, core_hours)
  = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
WHERE id = ?19;

-- name: has_runs
-- ?2 is the mark of a refused claim. A run too many does no harm, and a range is a single look-up.
SELECT 1 FROM run WHERE job_id BETWEEN ?1 AND ?1 || ?2;

-- name: make_pending
INSERT OR IGNORE INTO pending_job (job_id) VALUES (?1);
