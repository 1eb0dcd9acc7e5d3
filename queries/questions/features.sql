-- Who uses which parts of MPI, and which libraries.

-- name: run_totals
SELECT grp, executable, user, library, features, runs, core_hours FROM grouped_terms;

-- name: features
WITH whole AS (SELECT label, sum(core_hours) AS core_hours FROM run_totals GROUP BY label),
used AS MATERIALIZED (
    SELECT label, bit, app, user, runs, core_hours
    FROM run_totals JOIN executable ON executable.id = executable CROSS JOIN feature
    WHERE features & bit),
totals AS (
    SELECT label, bit, count(DISTINCT app) AS apps, count(DISTINCT user) AS users,
           sum(runs) AS runs, sum(core_hours) AS core_hours
    FROM used GROUP BY label, bit),
leaders AS (
    SELECT label, bit, app, max(core_hours)
    FROM (SELECT label, bit, app, total(core_hours) AS core_hours
          FROM used GROUP BY label, bit, app)
    GROUP BY label, bit)
SELECT whole.label, name AS feature, coalesce(apps, 0) AS apps, coalesce(users, 0) AS users,
       coalesce(runs, 0) AS runs, iif(runs, totals.core_hours, 0) AS core_hours,
       iif(runs, totals.core_hours, 0) / whole.core_hours AS core_hour_share, app AS top_app
FROM whole CROSS JOIN feature
LEFT JOIN totals ON totals.label IS whole.label AND totals.bit = feature.bit
LEFT JOIN leaders ON leaders.label IS whole.label AND leaders.bit = feature.bit
ORDER BY iif(:ordered, whole.label, 0), whole.core_hours DESC, whole.label, feature.bit;

-- name: features_notes
SELECT 'Core-hours are those of the whole runs that use a feature. --view unused lists the '
       || 'functions that nobody called.'
UNION ALL
SELECT 'The MPI libraries, by core-hours (--view libraries has more): '
       || group_concat(name || coalesce(' (' || as_percent(share) || ')', ''), ', ') || '.'
FROM (SELECT trim(name || ' ' || version) AS name,
             sum(core_hours) / (SELECT sum(core_hours) FROM run_totals) AS share
      FROM run_totals JOIN library ON library.id = library
      GROUP BY library.id ORDER BY share DESC LIMIT 10);

-- name: libraries
SELECT label, library.name AS library, nullif(version, '') AS version,
       count(DISTINCT app) AS apps, count(DISTINCT user) AS users, sum(runs) AS runs,
       sum(core_hours) AS core_hours,
       sum(core_hours) / sum(sum(core_hours)) OVER (PARTITION BY label) AS core_hour_share
FROM run_totals
JOIN executable ON executable.id = executable
LEFT JOIN library ON library.id = run_totals.library
GROUP BY label, library.id
ORDER BY label, core_hours DESC, library.name, version;

-- name: unused
SELECT plain AS function, class FROM catalogue
WHERE plain NOT IN (SELECT plain FROM call_totals JOIN function ON function.id = function)
      AND EXISTS (SELECT 1 FROM chosen_run)
ORDER BY class, plain;

-- name: unused_notes
SELECT 'These are among the ' || count(*) || ' functions that the collector counts.' FROM catalogue;
