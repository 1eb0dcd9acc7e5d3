-- question: How do an application's MPI fraction and efficiency change with its ranks?
-- position: 19
-- needs: run_totals, busiest
-- keys: ranks
-- default.by: ranks
-- notes-from: which_app
-- units.count: runs
-- units.number: core_hours
-- units.seconds: mean_seconds
-- units.fraction: mpi_fraction, stddev_fraction, load_balance, comm_efficiency, parallel_efficiency
-- plot.kind: lines
-- plot.title: Scaling
-- plot.x: Ranks
-- plot.y: Share
-- plot.log: x
-- plot.whole: y
-- plot.series: mpi_fraction Time in MPI
-- plot.series: load_balance Load balance
-- plot.series: comm_efficiency Communication efficiency
-- plot.spread: stddev_fraction
SELECT *, load_balance * comm_efficiency AS parallel_efficiency
FROM (SELECT label, sum(runs) AS runs, sum(core_hours) AS core_hours,
             sum(seconds) / sum(runs) AS mean_seconds,
             sum(mpi_core_hours) / sum(timed_core_hours) AS mpi_fraction,
             stddev(sum(timed_runs), sum(fractions), sum(squares)) AS stddev_fraction,
             sum(balance) / sum(balanced_core_hours) AS load_balance,
             sum(efficiency) / sum(balanced_core_hours) AS comm_efficiency
      FROM run_totals JOIN executable ON executable.id = executable
      WHERE app IN (SELECT app FROM busiest) GROUP BY label)
ORDER BY label;

-- table: run_totals
-- keys: grp, executable
SELECT grp, executable, runs, seconds, core_hours, timed_core_hours, mpi_core_hours, timed_runs,
       fractions, squares, balanced_core_hours, balance, efficiency
FROM grouped_terms;

-- table: busiest
-- needs: run_totals
SELECT app, count(*) OVER () AS apps FROM run_totals JOIN executable ON executable.id = executable
GROUP BY app ORDER BY sum(core_hours) DESC, app LIMIT 1;

-- table: which_app
-- needs: busiest
SELECT 'These are the runs of ' || app
       || CASE WHEN apps > 1 THEN ', which has the most core-hours; --app NAME gives another'
               ELSE '' END
       || '. Their inputs are not known, and may differ.'
FROM busiest;
