-- name: run
SELECT run_id,
       (SELECT text FROM name WHERE id = run.cluster),
       job_id,
       (SELECT text FROM name WHERE id = run.user),
       (SELECT text FROM name WHERE id = run.project),
       (SELECT text FROM name WHERE id = run.partition),
       path, nullif(script, ''), app, library.name, nullif(library.version, ''), coalesce(log, 0),
       started, seconds, ranks, ranks_recorded, nodes, cores, core_hours, complete, flags,
       thread_required, thread_provided, mpi_threads, omp_threads,
       mpi_ns / 1e9, collective_ns / 1e9, p2p_ns / 1e9, wait_ns / 1e9,
       mpi_fraction, load_balance, communication_efficiency, serial_fraction,
       local_bytes, remote_bytes, cpu_ns / 1e9, peak_bytes
FROM run
JOIN executable ON executable.id = run.executable
LEFT JOIN library ON library.id = run.library
WHERE run.id = ?1;

-- name: calls
SELECT function.name, function.id, calls, sent, received, messages, block_bytes,
       ns / 1e9, wait_ns / 1e9
FROM run_call
JOIN function ON function.id = run_call.function
WHERE run = ?1;

-- name: sizes
-- The view run_size would go through all the run's rows to find one function's.
SELECT id >> 6 & 127 AS bin, id & 63 AS comm_bin, messages, ns / 1e9, wait_ns / 1e9
FROM packed_size
WHERE id >= (?1 << 11 | ?2) << 13 AND id < ((?1 << 11 | ?2) + 1) << 13
ORDER BY id;

-- name: counters
SELECT name.text, value
FROM run_counter
JOIN name ON name.id = run_counter.event
WHERE run = ?1
ORDER BY name.text;
