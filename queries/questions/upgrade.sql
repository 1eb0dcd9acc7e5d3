-- question: Did each application's time in MPI change on a date, beyond the noise?
-- position: 26
-- needs: newest_library, student_t
-- keys: app
-- options: on
-- spare: unmatched_runs, runs_before, runs_after
-- notes-from: method
-- units.count: runs_before, runs_after, unmatched_runs
-- units.fraction: mpi_before, mpi_after, change, noise
-- plot.kind: bars
-- plot.title: Time in MPI, before and after
-- plot.x: Share of a run's time in MPI, at like sizes
-- plot.y: Application
-- plot.series: mpi_before Before, and the noise
-- plot.series: mpi_after After
-- plot.spread: noise
-- This is least squares with a level for each set of like runs, and one step for the date. The runs
-- of one job are too alike to count as several samples. Verdict 6 is a hang.
-- Each GROUP BY starts with the key that differs most often, which halves the time to sort.
WITH sample AS (
    SELECT app, cluster, user, ranks, nodes, omp_threads,
           started >= coalesce(:on, (SELECT since FROM newest_library), 0) AS is_after,
           count(*) AS runs, total(core_hours) AS core_hours, avg(mpi_fraction) AS share
    FROM chosen_run JOIN executable ON executable.id = executable
    WHERE mpi_fraction IS NOT NULL AND verdict IS NOT 6
    GROUP BY coalesce(job, job_id, run_id), app, cluster, user, ranks, nodes, omp_threads,
             is_after),
alike AS (
    SELECT app, sum(core_hours) AS core_hours, sum(share * share) AS squares,
           sum(runs * (NOT is_after)) AS runs_before, sum(runs * is_after) AS runs_after,
           sum(NOT is_after) AS jobs_before, sum(is_after) AS jobs_after,
           avg(CASE WHEN NOT is_after THEN share END) AS old,
           avg(CASE WHEN is_after THEN share END) AS new,
           1.0 * sum(NOT is_after) * sum(is_after) / count(*) AS weight
    FROM sample GROUP BY user, ranks, app, cluster, nodes, omp_threads),
-- A set with runs on only one side has no weight, and a NULL that keeps it out of the squares.
fit AS (
    SELECT app, sum(core_hours) AS core_hours, sum(runs_before + runs_after) AS runs,
           sum(runs_before * (weight > 0)) AS runs_before,
           sum(runs_after * (weight > 0)) AS runs_after,
           min(sum(jobs_before * (weight > 0)), sum(jobs_after * (weight > 0))) AS fewer_jobs,
           sum(weight > 0) AS sets, sum(weight) AS weight,
           sum((jobs_before + jobs_after - 1) * (weight > 0)) - 1 AS freedom,
           sum(weight * old) / sum(weight) AS mpi_before,
           sum(weight * new) / sum(weight) AS mpi_after,
           sum(weight * (new - old)) / sum(weight) AS change,
           sum(squares - jobs_before * old * old - jobs_after * new * new) AS within_sets,
           sum(weight * (new - old) * (new - old)) AS changes
    FROM alike GROUP BY app),
-- Sets that disagree with each other widen the noise: one user's new input is no upgrade.
spread AS (
    SELECT *, max((within_sets + changes - weight * change * change) / freedom,
                  coalesce((changes - weight * change * change) / (sets - 1), 0)) / weight
                  AS variance
    FROM fit),
-- SQLite 3.26 has no sqrt(); stddev(2, 0, x) is the root of x.
judged AS (
    SELECT *, CASE WHEN fewer_jobs >= 3
                   THEN max(0.001, stddev(2, 0, variance) * (SELECT min(t) FROM student_t
                                                             WHERE degrees <= freedom))
              END AS noise
    FROM spread)
SELECT app, runs_before, runs_after, mpi_before, mpi_after, change, noise,
       CASE WHEN noise IS NULL THEN 'too few runs'
            WHEN change > noise THEN 'more MPI'
            WHEN change < -noise THEN 'less MPI'
            ELSE 'within noise' END AS finding,
       runs - runs_before - runs_after AS unmatched_runs
FROM judged
ORDER BY coalesce(abs(change) > noise, -1) DESC, core_hours DESC, app;

-- table: student_t
-- The values of Student's t that chance passes once in 1,000 times, on either side.
SELECT column1 AS degrees, column2 AS t
FROM (VALUES (4, 8.61), (5, 6.87), (6, 5.96), (7, 5.41), (8, 5.04), (10, 4.59), (12, 4.32),
             (15, 4.07), (20, 3.85), (30, 3.65), (60, 3.46), (120, 3.37));

-- table: library_days
-- keys: library, day
SELECT library, started / 86400 AS day, 1 AS runs FROM chosen_run WHERE library IS NOT NULL;

-- table: newest_library
-- needs: library_days
SELECT trim(name || ' ' || version) AS name,
       (SELECT started FROM listed_run
        WHERE library = library.id AND started >= first_day * 86400 AND NOT flags & 32768
        ORDER BY started LIMIT 1) AS since
FROM (SELECT library AS id, min(day) AS first_day FROM library_days GROUP BY library)
JOIN library USING (id)
ORDER BY since DESC, 1 LIMIT 1;

-- table: method
-- needs: newest_library
SELECT 'Without --on DATE, the change is at the first run with ' || name || ', the last library '
       || 'to appear: ' || datetime(since, 'unixepoch', 'localtime') || '.'
FROM newest_library WHERE :on IS NULL
UNION ALL
SELECT 'A run is compared only with runs of the same application, cluster, user, ranks, nodes and '
       || 'threads. change and noise are in points of the run''s time. Chance passes the noise in '
       || 'about one application of 1,000.'
UNION ALL
SELECT 'Inputs are not known, and may have changed too. Faster computing also raises the share of '
       || 'MPI. --from DATE and --to DATE keep other changes out.';
