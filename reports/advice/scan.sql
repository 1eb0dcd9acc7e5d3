-- name: runs
-- ?1 is where the history starts, ?2 and ?3 the period, and ?4 a user or NULL.
-- A job's cores were the run's only if the job did little else.
SELECT id, user, executable, cluster, partition, started, seconds, ranks, nodes, flags,
       omp_threads, mpi_fraction, communication_efficiency, peak_bytes,
       core_hours, mpi_ns, collective_ns, p2p_ns, wait_ns, load_balance, serial_fraction,
       thread_required, thread_provided, mpi_threads, local_bytes, remote_bytes, cpu_ns,
       run_id, job_id,
       CASE WHEN started >= ?2 AND job IS NOT NULL THEN
           (SELECT cores FROM job
            WHERE job.id = run.job AND job.runs = 1 AND job.ended IS NOT NULL
              AND job.seconds <= 2 * run.seconds)
       END
FROM run
WHERE started >= ?1 AND started < ?3 AND complete AND (?4 IS NULL OR +user = ?4)
ORDER BY started, id;

-- name: calls
SELECT function, calls, ns, wait_ns, messages, block_bytes FROM run_call WHERE run = ?1;

-- name: functions
SELECT id, name FROM function ORDER BY id;

-- name: name
SELECT text FROM name WHERE id = ?1;

-- name: executable
SELECT app, script, identified FROM executable WHERE id = ?1;

-- name: place
SELECT user, started FROM run WHERE id = ?1;
