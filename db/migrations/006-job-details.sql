-- How long the step `step_name` ran, so that a record with only shorter steps does not replace it.
ALTER TABLE job ADD COLUMN step_seconds INTEGER;
-- The cores of a job with exclusive nodes, which PBS gives only when the job starts.
ALTER TABLE job ADD COLUMN held_cores INTEGER;
ALTER TABLE job ADD COLUMN node_list TEXT;

-- With the times in the index, one attempt is found among any number that share an id.
DROP INDEX job_by_id;
CREATE INDEX job_by_id ON job (job_id, submitted, started);
DROP INDEX job_by_task;
CREATE INDEX job_by_task ON job (task, submitted, started) WHERE task IS NOT NULL;

DROP VIEW jobs;
CREATE VIEW jobs AS
SELECT (SELECT text FROM name WHERE id = job.cluster) AS cluster,
       job_id,
       (SELECT text FROM name WHERE id = job.user) AS user,
       (SELECT text FROM name WHERE id = job.project) AS project,
       (SELECT text FROM name WHERE id = job.partition) AS partition,
       name, submitted, started, ended, seconds, nodes, cores, core_hours, state,
       runs, step_name, task, leader, synthetic, step_seconds, held_cores, node_list
FROM job;
