-- question: Which applications use the machine, and how much of their time is MPI?
-- position: 12
-- needs: run_totals
-- keys: app
-- options: by
-- orders: core-hours, runs, mpi-fraction, ratio
-- note: mpi_fraction is weighted by core-hours; mean_fraction and stddev_fraction are over runs.
--   compute_ratio is the time outside MPI over the time in it.
-- units.count: runs, users
-- units.number: core_hours, compute_ratio
-- units.fraction: core_hour_share, mpi_fraction, mean_fraction, stddev_fraction
-- plot.kind: bars
-- plot.title: Each application's time in MPI
-- plot.x: Share of a run's time in MPI (mean ± standard deviation)
-- plot.y: Application
-- plot.series: mean_fraction
-- plot.spread: stddev_fraction
SELECT label, app, core_hours,
       core_hours / sum(core_hours) OVER (PARTITION BY label) AS core_hour_share, runs, users,
       mpi_fraction, mean_fraction, stddev_fraction,
       (1 - mpi_fraction) / mpi_fraction AS compute_ratio, field
FROM (SELECT label, app, max(field) AS field, sum(runs) AS runs, count(DISTINCT user) AS users,
             sum(core_hours) AS core_hours,
             sum(mpi_core_hours) / sum(timed_core_hours) AS mpi_fraction,
             sum(fractions) / sum(timed_runs) AS mean_fraction,
             stddev(sum(timed_runs), sum(fractions), sum(squares)) AS stddev_fraction
      FROM run_totals JOIN executable ON executable.id = executable
      GROUP BY label, app)
ORDER BY label,
         CASE :order WHEN 'runs' THEN runs
                     WHEN 'mpi-fraction' THEN mpi_fraction
                     WHEN 'ratio' THEN -mpi_fraction END DESC,
         core_hours DESC, app;

-- table: run_totals
-- keys: grp, executable, user
SELECT grp, executable, user, runs, core_hours, timed_core_hours, mpi_core_hours, timed_runs,
       fractions, squares
FROM grouped_terms;
