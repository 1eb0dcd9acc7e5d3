-- Thread levels: the one asked for, the one provided, and the one that the run's threads needed.

-- name: run_totals
SELECT grp, executable, required, provided, used, runs, core_hours FROM grouped_terms;

-- name: shared
WITH usage AS MATERIALIZED (
    SELECT run_totals.*, app, sum(core_hours) OVER (PARTITION BY label) AS group_core_hours
    FROM run_totals JOIN executable ON executable.id = executable),
level AS (SELECT id, text FROM thread_level UNION ALL SELECT NULL, 'unknown')

-- name: levels
SELECT label, text AS level,
       count(DISTINCT iif(required IS id, app, NULL)) AS apps,
       sum(iif(required IS id, runs, 0)) AS runs,
       sum((required IS id) * core_hours) AS core_hours,
       sum((required IS id) * core_hours) / group_core_hours AS core_hour_share,
       count(DISTINCT iif(used IS id, app, NULL)) AS used_apps,
       sum(iif(used IS id, runs, 0)) AS used_runs,
       sum((used IS id) * core_hours) AS used_core_hours,
       sum(iif(required IS id AND used > 0, runs, 0)) AS hybrid_runs,
       sum((required IS id AND used > 0) * core_hours) AS hybrid_core_hours
FROM usage, level
GROUP BY label, id HAVING id IS NOT NULL OR max(required IS NULL)
ORDER BY iif(:ordered, label, 0), group_core_hours DESC, label, id NULLS LAST;

-- name: combinations
SELECT label, (SELECT text FROM thread_level WHERE id = required) AS required,
       (SELECT text FROM thread_level WHERE id = provided) AS provided,
       (SELECT text FROM thread_level WHERE id = used) AS used,
       count(DISTINCT app) AS apps, sum(runs) AS runs, sum(core_hours) AS core_hours,
       sum(core_hours) / group_core_hours AS core_hour_share
FROM usage
GROUP BY label, usage.required, usage.provided, usage.used
ORDER BY iif(:ordered, label, 0), group_core_hours DESC, label,
         usage.required NULLS LAST, usage.provided, usage.used;

-- name: notes
SELECT 'A run counts under the level that it asked for. It used funneled if it had OpenMP threads '
       || 'but one thread called MPI, and serialized or multiple if several did. Hybrid runs are '
       || 'those that used more than single.';
