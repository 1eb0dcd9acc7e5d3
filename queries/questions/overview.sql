-- The headline figures, for `overview` and `trend`.

-- name: run_totals
SELECT grp, executable, user, project, runs, partial_runs, core_hours, timed_core_hours,
       mpi_core_hours, collective_core_hours, p2p_core_hours
FROM grouped_terms;

-- name: job_totals
SELECT grp, 1 AS jobs, core_hours, profiled * core_hours AS profiled_core_hours FROM grouped_job;

-- name: runs_job_totals
-- The view `runs` reads no jobs.
SELECT NULL AS grp, 1 AS jobs, NULL AS core_hours, NULL AS profiled_core_hours WHERE false;

-- name: shared
-- :has_jobs is false where there are no job records, or the grouping does not apply to them.
WITH of_runs AS (
    SELECT label, sum(runs) AS runs, count(DISTINCT user) AS users,
           nullif(count(DISTINCT project), 0) AS projects, count(DISTINCT app) AS apps,
           sum(core_hours) AS core_hours, sum(mpi_core_hours) AS mpi_core_hours,
           sum(mpi_core_hours) / sum(timed_core_hours) AS mpi_fraction,
           sum(collective_core_hours) / sum(mpi_core_hours) AS collective_share,
           sum(p2p_core_hours) / sum(mpi_core_hours) AS p2p_share,
           sum(partial_runs) AS partial_runs
    FROM run_totals JOIN executable ON executable.id = executable
    GROUP BY label),
of_jobs AS MATERIALIZED (SELECT * FROM job_totals),
headline AS (
    SELECT labels.label, iif(:has_jobs, coalesce(jobs, 0), NULL) AS jobs,
           coalesce(runs, 0) AS runs, coalesce(users, 0) AS users, projects,
           coalesce(apps, 0) AS apps, iif(runs, of_runs.core_hours, 0) AS core_hours,
           mpi_core_hours, mpi_fraction, collective_share, p2p_share,
           coalesce(partial_runs, 0) AS partial_runs, of_jobs.core_hours AS job_core_hours,
           profiled_core_hours / of_jobs.core_hours AS coverage
    FROM (SELECT label FROM of_runs UNION SELECT label FROM of_jobs) AS labels
    LEFT JOIN of_runs ON of_runs.label IS labels.label
    LEFT JOIN of_jobs ON of_jobs.label IS labels.label)

-- name: overview
SELECT * FROM headline ORDER BY iif(:ordered, label, 0), core_hours DESC, label;

-- name: runs
SELECT * FROM of_runs ORDER BY iif(:ordered, label, 0), core_hours DESC, label;

-- name: trend
SELECT label, jobs, runs, users, apps, core_hours, mpi_fraction, collective_share, p2p_share,
       coverage
FROM headline ORDER BY label;

-- name: notes
SELECT 'Some runs'' core-hours are unknown, and are missing from these sums.'
WHERE EXISTS (SELECT 1 FROM run_totals WHERE core_hours IS NULL)
UNION ALL
SELECT 'mpi_fraction is the share of the runs'' core-hours spent in MPI, which '
       || 'collective_share and p2p_share divide.'
       || iif(:has_jobs, ' coverage is the share of the jobs'' core-hours in jobs with a run.', '');
