-- name: filter_views
-- Temporary views go before the database's own of the same name.
CREATE TEMP VIEW IF NOT EXISTS runs AS
SELECT * FROM main.runs WHERE run_id IN (SELECT run_id FROM chosen_run);

CREATE TEMP VIEW IF NOT EXISTS calls AS
SELECT * FROM main.calls WHERE run_id IN (SELECT run_id FROM chosen_run);

CREATE TEMP VIEW IF NOT EXISTS sizes AS
SELECT * FROM main.sizes WHERE run_id IN (SELECT run_id FROM chosen_run);

CREATE TEMP VIEW IF NOT EXISTS jobs AS
SELECT * FROM main.jobs
WHERE (job_id, started, coalesce(cluster, '')) IN (
    SELECT job_id, started, coalesce((SELECT text FROM name WHERE id = job.cluster), '')
    FROM chosen_job AS job);

-- name: pruned_runs
SELECT count(*) FROM chosen_run WHERE flags & ?1;
