-- A run whose calls bypassed the collector has no MPI figures, so their columns may be NULL.
-- This is SQLite's documented way to drop NOT NULL without copying the table.
PRAGMA writable_schema = ON;
UPDATE sqlite_master
SET sql = replace(replace(sql, '_ns REAL NOT NULL', '_ns REAL'),
                  'mpi_threads INTEGER NOT NULL', 'mpi_threads INTEGER')
WHERE type = 'table' AND name = 'run';
PRAGMA writable_schema = OFF;

DROP VIEW runs;

-- This changes nothing, but makes the open connection read the edited schema.
ALTER TABLE run RENAME COLUMN mpi_ns TO mpi_ns;

CREATE VIEW runs AS
SELECT run_id,
       (SELECT text FROM name WHERE id = run.cluster) AS cluster,
       job_id,
       (SELECT text FROM name WHERE id = run.user) AS user,
       (SELECT text FROM name WHERE id = run.project) AS project,
       (SELECT app FROM executable WHERE id = run.executable) AS app,
       started, seconds, ranks, ranks_recorded, nodes, core_hours,
       CASE WHEN complete THEN 'complete' ELSE 'partial' END AS status,
       mpi_ns / 1e9 AS mpi_seconds,
       mpi_fraction,
       (SELECT text FROM thread_level WHERE id = run.thread_required) AS thread_required,
       (SELECT text FROM thread_level WHERE id = run.thread_provided) AS thread_provided,
       load_balance,
       communication_efficiency,
       (SELECT text FROM name WHERE id = run.partition) AS partition,
       coalesce((SELECT field FROM project_field WHERE project = run.project),
                (SELECT field FROM executable WHERE id = run.executable)) AS field,
       (SELECT path FROM executable WHERE id = run.executable) AS executable,
       (SELECT nullif(script, '') FROM executable WHERE id = run.executable) AS script,
       (SELECT name FROM library WHERE id = run.library) AS library,
       (SELECT nullif(version, '') FROM library WHERE id = run.library) AS library_version,
       cores, mpi_threads, omp_threads,
       collective_ns / 1e9 AS collective_seconds,
       p2p_ns / 1e9 AS p2p_seconds,
       wait_ns / 1e9 AS wait_seconds,
       local_bytes, remote_bytes,
       cpu_ns / 1e9 AS cpu_seconds,
       peak_bytes,
       flags & 1 != 0 AS synthetic,
       flags & 2 != 0 AS paused,
       flags & 4 != 0 AS progress_thread,
       flags & 8 != 0 AS other_tool,
       flags & 16 != 0 AS lower_bounds,
       flags & 32 != 0 AS aborted,
       flags & 64 != 0 AS exited,
       flags & 128 != 0 AS pruned,
       flags & 256 != 0 AS ambiguous,
       flags & 512 != 0 AS inexact_receives,
       flags & 1024 != 0 AS bypassed
FROM run;
