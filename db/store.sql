-- name: find_name
SELECT id FROM name WHERE text = ?1;

-- name: add_name
INSERT INTO name (text) VALUES (?1) RETURNING id;

-- name: find_executable
SELECT id FROM executable WHERE path = ?1 AND script = ?2;

-- name: add_executable
INSERT INTO executable (path, script, app, field, identified) VALUES (?1, ?2, ?3, ?4, ?5)
RETURNING id;

-- name: find_library
SELECT id FROM library WHERE name = ?1 AND version = ?2;

-- name: add_library
INSERT INTO library (name, version) VALUES (?1, ?2) RETURNING id;

-- name: find_function
SELECT id FROM function WHERE name = ?1;

-- name: add_function
INSERT INTO function (name, plain, family, class, mode, role) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
RETURNING id;

-- name: find_run
SELECT id, flags FROM run WHERE run_id = ?1;

-- name: add_run
INSERT INTO run (
    id, run_id, job_id, log, cluster, user, project, partition, executable, library,
    started, seconds, ranks, ranks_recorded, nodes, cores, core_hours, own_core_hours,
    complete, flags, thread_required, thread_provided, mpi_threads, omp_threads,
    mpi_ns, collective_ns, p2p_ns, wait_ns,
    mpi_fraction, load_balance, communication_efficiency, serial_fraction,
    local_bytes, remote_bytes, cpu_ns, peak_bytes)
VALUES (
    ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10,
    ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?17,
    ?18, ?19, nullif(?20, -1), nullif(?21, -1), ?22, nullif(?23, -1),
    ?24, ?25, ?26, ?27,
    ?28, ?29, ?30, ?31,
    nullif(?32, -1), nullif(?33, -1), ?34, nullif(?35, -1));

-- name: add_call
INSERT INTO stored_call (id, calls, time, wait, sent,
                         received_over_sent, messages_over_calls, blocks_over_sent)
VALUES (?1 << 11 | ?2, ?3, ?4, ?5, ?6, ?7 - ?6, nullif(?8, 0) - ?3, ?9 - ?6);

-- name: add_size
INSERT INTO stored_size (id, messages, time, wait)
VALUES (((?1 << 11 | ?2) << 7 | ?3) << 6 | ?4, ?5, ?6, ?7);

-- name: add_counter
INSERT INTO run_counter (run, event, value) VALUES (?1, ?2, ?3);

-- name: make_pending
INSERT OR IGNORE INTO pending_run VALUES (?1);

-- name: move_log
UPDATE run SET log = ?2 WHERE id = ?1;

-- name: make_job_pending
INSERT OR IGNORE INTO pending_job SELECT job_id FROM run WHERE id = ?1 AND job_id IS NOT NULL;

-- name: delete_calls
DELETE FROM stored_call WHERE id >= ?1 << 11 AND id < (?1 + 1) << 11;

-- name: delete_sizes
DELETE FROM stored_size WHERE id >= ?1 << 24 AND id < (?1 + 1) << 24;

-- name: delete_counters
DELETE FROM run_counter WHERE run = ?1;

-- name: delete_claim
DELETE FROM run_claim WHERE run = ?1;

-- name: delete_run
DELETE FROM run WHERE id = ?1;
