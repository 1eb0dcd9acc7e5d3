-- question: Which three runs of each application cost the most?
-- position: 25
-- needs: app_floor
-- keys: app, run_id
-- note: 'mpicensus show RUN_ID' opens a run.
-- spare: job_id, seconds, started, verdict
-- units.count: ranks
-- units.number: core_hours
-- units.seconds: seconds
-- units.fraction: mpi_fraction
-- units.time: started
-- plot.kind: bars
-- plot.title: Each application's costliest runs
-- plot.x: Core-hours
-- plot.y: Application · run
-- plot.series: core_hours
-- The columns of a table with keys have no type, so only the plus lets SQLite index it for the join.
SELECT app, run_id, job_id, (SELECT text FROM name WHERE id = user) AS user, started, ranks, seconds,
       core_hours, mpi_fraction, (SELECT text FROM verdict WHERE id = ranked.verdict) AS verdict
FROM (SELECT app, app_hours, run_id, job_id, user, started, ranks, seconds, core_hours, mpi_fraction,
             verdict, row_number() OVER (PARTITION BY app ORDER BY core_hours DESC, started, run_id)
                      AS place
      FROM chosen_run CROSS JOIN app_floor ON app_floor.executable = +chosen_run.executable
      WHERE length(CAST(core_hours AS INTEGER)) >= least_digits) AS ranked
WHERE place <= 3
ORDER BY app_hours DESC, app, place;

-- table: runs_by_digits
-- keys: executable, digits
SELECT executable, length(CAST(core_hours AS INTEGER)) AS digits, 1 AS runs, core_hours
FROM chosen_run WHERE core_hours IS NOT NULL;

-- table: app_floor
-- needs: runs_by_digits
-- keys: executable, app
-- Sorting all runs is slow. This finds how many digits the core-hours of the third costliest have.
WITH counted AS (
    SELECT executable, app, digits, core_hours,
           sum(runs) OVER (PARTITION BY app ORDER BY digits DESC) AS runs_so_far
    FROM runs_by_digits JOIN executable ON executable.id = executable)
SELECT DISTINCT executable, app, app_hours, least_digits
FROM counted JOIN (SELECT app, sum(core_hours) AS app_hours,
                          max(digits * (runs_so_far >= 3)) AS least_digits
                   FROM counted GROUP BY app) USING (app);
