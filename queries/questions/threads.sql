-- question: Which thread levels are asked for, and which are really used?
-- position: 14
-- needs: usage
-- options: by
-- note: A run counts under the level that it asked for. It used funneled if it had OpenMP threads
--   but one thread called MPI, and serialized or multiple if several did. Hybrid runs are those
--   that used more than single.
-- units.count: apps, runs, used_apps, used_runs, hybrid_runs
-- units.number: core_hours, used_core_hours, hybrid_core_hours
-- units.fraction: core_hour_share
-- plot.kind: bars
-- plot.title: Thread levels asked for and used
-- plot.x: Core-hours

-- view: levels
-- keys: level
-- plot.y: Thread level
-- plot.series: core_hours Asked for
-- plot.series: used_core_hours Used
SELECT label, text AS level,
       count(DISTINCT CASE WHEN required IS id THEN app END) AS apps,
       sum((required IS id) * runs) AS runs,
       sum((required IS id) * core_hours) AS core_hours,
       sum((required IS id) * core_hours) / group_core_hours AS core_hour_share,
       count(DISTINCT CASE WHEN used IS id THEN app END) AS used_apps,
       sum((used IS id) * runs) AS used_runs,
       sum((used IS id) * core_hours) AS used_core_hours,
       sum((required IS id AND used > 0) * runs) AS hybrid_runs,
       sum((required IS id AND used > 0) * core_hours) AS hybrid_core_hours
FROM usage, (SELECT id, text FROM thread_level UNION ALL SELECT NULL, 'unknown')
GROUP BY label, id HAVING id IS NOT NULL OR max(required IS NULL OR used IS NULL)
ORDER BY CASE WHEN :ordered THEN label END, group_core_hours DESC, label, id IS NULL, id;

-- view: combinations
-- keys: required, provided, used
-- plot.y: Asked for · provided · used
-- plot.series: core_hours
SELECT label, (SELECT text FROM thread_level WHERE id = required) AS required,
       (SELECT text FROM thread_level WHERE id = provided) AS provided,
       (SELECT text FROM thread_level WHERE id = used) AS used,
       count(DISTINCT app) AS apps, sum(runs) AS runs, sum(core_hours) AS core_hours,
       sum(core_hours) / group_core_hours AS core_hour_share
FROM usage
GROUP BY label, usage.required, usage.provided, usage.used
ORDER BY CASE WHEN :ordered THEN label END, group_core_hours DESC, label,
         usage.required IS NULL, usage.required, usage.provided, usage.used;

-- table: run_totals
-- keys: grp, executable, required, provided, used
SELECT grp, executable, required, provided, used, runs, core_hours FROM grouped_terms;

-- table: usage
-- needs: run_totals
SELECT run_totals.*, app, sum(core_hours) OVER (PARTITION BY label) AS group_core_hours
FROM run_totals JOIN executable ON executable.id = executable;
