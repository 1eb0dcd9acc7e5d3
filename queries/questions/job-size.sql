-- The nodes of each job. Without job records, those of each run.

-- name: jobs
-- The first column has the bits of enum population.
SELECT profiled + CASE WHEN :judged THEN 2 * production ELSE 0 END, nodes, core_hours
FROM chosen_job;

-- name: groups
SELECT grp, nodes, core_hours FROM grouped_job
WHERE (NOT :only_profiled OR profiled) AND (NOT :only_production OR production);

-- name: runs
SELECT 1, nodes, core_hours FROM chosen_run;
