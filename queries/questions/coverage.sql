-- How much of the machine's work the census saw.

-- name: job_totals
SELECT grp, profiled, production, 1 AS jobs, core_hours, joined_runs, partial_runs FROM grouped_job;

-- name: missing_job_totals
SELECT grp, profiled, 1 AS jobs, core_hours FROM grouped_job;

-- name: populations
WITH population (place, name, production, profiled) AS (
    VALUES (1, 'all', NULL, NULL), (2, 'production', 1, NULL), (3, 'profiled', NULL, 1),
           (4, 'profiled production', 1, 1), (5, 'missing', NULL, 0))
SELECT name AS population, coalesce(sum(jobs), 0) AS jobs,
       iif(sum(jobs), sum(core_hours), 0) AS core_hours,
       total(jobs) / (SELECT sum(jobs) FROM job_totals) AS job_share,
       total(core_hours) / (SELECT sum(core_hours) FROM job_totals) AS core_hour_share,
       coalesce(sum(joined_runs), 0) AS runs, coalesce(sum(partial_runs), 0) AS partial_runs
FROM population
LEFT JOIN job_totals AS job ON (population.production IS NULL OR job.production)
                           AND (population.profiled IS NULL OR job.profiled = population.profiled)
WHERE EXISTS (SELECT 1 FROM job_totals)
GROUP BY place ORDER BY place;

-- name: populations_notes
SELECT 'Missing, by reason: '
       || group_concat(replace(label, '_', ' ') || ', ' || as_count(jobs)
                       || iif(jobs = 1, ' job', ' jobs')
                       || coalesce(' (' || as_percent(share) || ' of the core-hours)', ''), '; ')
       || '. --by user, project or name says whose they are.'
FROM (SELECT label, sum(jobs) AS jobs,
             sum(core_hours) / (SELECT sum(core_hours) FROM job_totals) AS share
      FROM job_totals WHERE NOT profiled GROUP BY label ORDER BY share DESC)
UNION ALL
SELECT 'Runs with no job record, which are not counted here: ' || as_count(:unjoined_runs) || '.'
WHERE :unjoined_runs
UNION ALL
SELECT 'Partial runs: ' || as_count(total(NOT complete)) || ' of ' || as_count(count(*)) || '.'
FROM chosen_run WHERE NOT :has_jobs GROUP BY NULL;

-- name: missing
SELECT label, sum(jobs) AS jobs, sum(core_hours) AS core_hours,
       sum(iif(profiled, 0, jobs)) AS missing_jobs,
       sum(iif(profiled, NULL, core_hours)) AS missing_core_hours,
       total(profiled * core_hours) / sum(core_hours) AS coverage
FROM job_totals
GROUP BY label HAVING missing_jobs > 0
ORDER BY iif(:ordered, label, 0), missing_core_hours DESC, label;
