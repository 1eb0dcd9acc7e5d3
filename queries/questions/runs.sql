-- question: Which runs were there, and how did each go?
-- position: 32
-- listed-by: started
-- keys: run_id
-- spare: cluster, nodes, project, core_hours, run_id, wait_share, user, hosts, ranks, job_id
-- units.time: started
-- units.seconds: seconds
-- units.count: ranks, nodes
-- units.number: core_hours
-- units.fraction: mpi_fraction, wait_share
-- plot.kind: bars
-- plot.title: Each run's time in MPI
-- plot.x: Share of the run's time
-- plot.y: Run
-- plot.series: mpi_fraction In MPI
-- plot.series: wait_share Waiting
SELECT run_id, (SELECT text FROM name WHERE id = run.cluster) AS cluster, job_id,
       (SELECT text FROM name WHERE id = run.user) AS user,
       (SELECT text FROM name WHERE id = run.project) AS project,
       (SELECT app FROM executable WHERE id = run.executable) AS app,
       started, seconds, ranks, nodes, core_hours, mpi_fraction,
       CASE WHEN wait_ns IS NOT NULL THEN mpi_share(mpi_fraction, mpi_ns, wait_ns)
       END AS wait_share,
       (SELECT text FROM verdict WHERE id = coalesce(run.verdict, 0)) AS verdict,
       coalesce((SELECT state FROM job WHERE id = run.job),
                CASE WHEN complete THEN 'complete' ELSE 'partial' END) AS state,
       (SELECT text FROM name
        WHERE id = (SELECT host FROM run_host WHERE run_host.run = run.id
                    ORDER BY first_rank LIMIT 1))
       || CASE WHEN nodes > 1 THEN ' +' || (nodes - 1) ELSE '' END AS hosts
FROM listed_run AS run;
