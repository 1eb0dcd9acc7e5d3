-- The applications and how they use MPI, for `apps` and `scaling`.

-- name: run_totals
SELECT grp, executable, user, runs, NULL AS seconds, core_hours, timed_core_hours, mpi_core_hours,
       timed_runs, fractions, squares, NULL AS balanced_core_hours, NULL AS balance,
       NULL AS efficiency
FROM grouped_terms;

-- name: scaling_run_totals
SELECT grp, executable, NULL AS user, runs, seconds, core_hours, timed_core_hours, mpi_core_hours,
       timed_runs, fractions, squares, balanced_core_hours, balance, efficiency
FROM grouped_terms;

-- name: shared
-- The mean and the standard deviation (of a sample) are over runs, and the other fractions are
-- weighted by core-hours. Rounding the variance removes what cancellation leaves of a true 0.
WITH usage AS (
    SELECT label, app, max(field) AS field, sum(runs) AS runs, count(DISTINCT user) AS users,
           sum(core_hours) AS core_hours, sum(seconds) / sum(runs) AS mean_seconds,
           sum(mpi_core_hours) / sum(timed_core_hours) AS mpi_fraction,
           sum(fractions) / sum(timed_runs) AS mean_fraction,
           sqrt(abs(round((sum(squares) - sum(fractions) * sum(fractions) / sum(timed_runs))
                          / (sum(timed_runs) - 1), 14))) AS stddev_fraction,
           sum(balance) / sum(balanced_core_hours) AS load_balance,
           sum(efficiency) / sum(balanced_core_hours) AS comm_efficiency
    FROM run_totals JOIN executable ON executable.id = executable
    GROUP BY label, app),
busiest AS (SELECT app FROM usage GROUP BY app ORDER BY sum(core_hours) DESC, app LIMIT 1)

-- name: apps
SELECT label, app, core_hours,
       core_hours / sum(core_hours) OVER (PARTITION BY label) AS core_hour_share, runs, users,
       mpi_fraction, mean_fraction, stddev_fraction,
       (1 - mpi_fraction) / mpi_fraction AS compute_ratio, field
FROM usage
ORDER BY label,
         CASE :order WHEN 'runs' THEN runs
                     WHEN 'mpi-fraction' THEN mpi_fraction
                     WHEN 'ratio' THEN -mpi_fraction END DESC,
         core_hours DESC, app;

-- name: apps_notes
SELECT 'mpi_fraction is weighted by core-hours; mean_fraction and stddev_fraction are over runs. '
       || 'compute_ratio is the time outside MPI over the time in it.';

-- name: scaling
-- It is grouped by ranks.
SELECT label, runs, core_hours, mean_seconds, mpi_fraction, stddev_fraction, load_balance,
       comm_efficiency, load_balance * comm_efficiency AS parallel_efficiency
FROM usage WHERE app IN busiest ORDER BY label;

-- name: scaling_notes
SELECT 'These are the runs of ' || app
       || iif((SELECT count(DISTINCT app) FROM usage) > 1,
              ', which has the most core-hours; --app names another', '')
       || '. Their inputs are not known, and may differ.'
FROM busiest;
