-- The seconds of each job. Without job records, those of each run.

-- name: jobs
-- The first column has the bits of enum population.
SELECT profiled + CASE WHEN :judged THEN 2 * production ELSE 0 END, seconds, core_hours
FROM chosen_job;

-- name: groups
SELECT grp, seconds, core_hours FROM grouped_job
WHERE (NOT :only_profiled OR profiled) AND (NOT :only_production OR production);

-- name: runs
SELECT 1, seconds, core_hours FROM chosen_run;
