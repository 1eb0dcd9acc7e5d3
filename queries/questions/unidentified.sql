-- The executables that no pattern names.

-- name: run_totals
SELECT executable, user, runs, core_hours FROM grouped_terms;

-- name: unidentified
SELECT path AS executable, nullif(script, '') AS script, sum(core_hours) AS core_hours,
       sum(core_hours) / (SELECT sum(core_hours) FROM run_totals) AS core_hour_share,
       sum(runs) AS runs, count(DISTINCT user) AS users
FROM run_totals JOIN executable ON executable.id = run_totals.executable
WHERE NOT identified
GROUP BY executable.id
ORDER BY core_hours DESC, path, script;

-- name: notes
SELECT 'Together they have '
       || as_percent(sum(core_hours * (NOT identified)) / sum(core_hours)) || ' of the core-hours.'
FROM run_totals JOIN executable ON executable.id = run_totals.executable;
