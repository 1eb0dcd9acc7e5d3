-- question: On which functions does each application spend its MPI time?
-- position: 13
-- needs: used
-- default.by: app
-- notes-from: all_apps
-- units.seconds: seconds
-- units.number: core_hours, mpi_core_hours
-- units.fraction: mpi_share, collective_share, p2p_share, other_share
-- plot.kind: stacked
-- plot.x: Share of the application's MPI time
-- plot.y: Application
-- plot.whole: x
-- plot.keys: app

-- view: functions
-- keys: app, function
-- plot.title: Each application's MPI time by function
-- plot.series: mpi_share
-- plot.split: function
-- plot.rank: core_hours
SELECT label, plain AS function, class, sum(seconds) AS seconds,
       CASE WHEN sum(core_hours) = 0 AND sum(seconds) > 0 THEN NULL ELSE sum(core_hours) END
           AS core_hours,
       sum(share) AS mpi_share
FROM used
GROUP BY label, plain
ORDER BY app_core_hours DESC, label, mpi_share DESC, plain;

-- view: classes
-- plot.title: Collectives against point-to-point
-- plot.series: collective_share Collectives
-- plot.series: p2p_share Point-to-point
-- plot.series: other_share Other
SELECT label, nullif(app_core_hours, 0) AS mpi_core_hours,
       sum(share * (class = 'collective')) AS collective_share,
       sum(share * (class = 'p2p')) AS p2p_share,
       sum(share * (class NOT IN ('collective', 'p2p'))) AS other_share
FROM used
GROUP BY label
ORDER BY app_core_hours DESC, label;

-- table: used
-- Shares are of core-hours, or of seconds where no core-hours are known.
-- needs: call_totals
SELECT label, plain, class, seconds, core_hours,
       sum(core_hours) OVER (PARTITION BY label) AS app_core_hours,
       coalesce(core_hours / sum(core_hours) OVER (PARTITION BY label),
                seconds / sum(seconds) OVER (PARTITION BY label)) AS share
FROM call_totals JOIN function ON function.id = function
WHERE class != 'init';

-- table: all_apps
-- needs: used
SELECT 'Over all these applications, collectives have '
       || as_percent(sum(core_hours * (class = 'collective')) / sum(core_hours))
       || ' of the MPI core-hours, and point-to-point calls '
       || as_percent(sum(core_hours * (class = 'p2p')) / sum(core_hours)) || '.'
FROM used;
