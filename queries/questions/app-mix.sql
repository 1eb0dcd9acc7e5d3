-- Where each application's MPI time goes. It is grouped by application.

-- name: shared
-- Shares are of core-hours, or of seconds where no core-hours are known.
WITH used AS (
    SELECT label, plain, class, seconds, core_hours,
           sum(core_hours) OVER app AS app_core_hours,
           coalesce(core_hours / sum(core_hours) OVER app, seconds / sum(seconds) OVER app) AS share
    FROM call_totals JOIN function ON function.id = function
    WHERE class != 'init'
    WINDOW app AS (PARTITION BY label))

-- name: functions
SELECT label, plain AS function, class, sum(seconds) AS seconds,
       iif(sum(core_hours) = 0 AND sum(seconds) > 0, NULL, sum(core_hours)) AS core_hours,
       sum(share) AS mpi_share
FROM used
GROUP BY label, plain
ORDER BY app_core_hours DESC, label, mpi_share DESC, plain;

-- name: classes
SELECT label, nullif(app_core_hours, 0) AS mpi_core_hours,
       sum(share * (class = 'collective')) AS collective_share,
       sum(share * (class = 'p2p')) AS p2p_share,
       sum(share * (class NOT IN ('collective', 'p2p'))) AS other_share
FROM used
GROUP BY label
ORDER BY app_core_hours DESC, label;

-- name: notes
SELECT 'Over all these applications, collectives have '
       || as_percent(sum(core_hours * (class = 'collective')) / sum(core_hours))
       || ' of the MPI core-hours, and point-to-point calls '
       || as_percent(sum(core_hours * (class = 'p2p')) / sum(core_hours)) || '.'
FROM used;
