-- The limit on runs that no job record vouches for: see db/cap.h.
CREATE TABLE run_limit (
    setting REAL NOT NULL,                -- the site's, or 0
    core_hours REAL NOT NULL              -- the limit that the runs have now
);
-- No limit is negative, so the first commit caps the runs that are stored already.
INSERT INTO run_limit VALUES (0, -1);

CREATE INDEX large_job ON job (core_hours) WHERE core_hours > 1000;
CREATE INDEX large_run ON run (id) WHERE own_core_hours > 1000;
CREATE INDEX capped_run ON run (id) WHERE flags & 2048;

CREATE VIEW wanted_run_limit AS
SELECT CASE WHEN setting > 0 THEN max(setting, 1000)
            WHEN NOT EXISTS (SELECT 1 FROM job) THEN 9e999
            ELSE coalesce((SELECT max(core_hours) FROM job WHERE core_hours > 1000), 1000)
       END AS core_hours
FROM run_limit;

-- The cores of an ambiguous run (flag 256) are not scaled up for its other ranks.
CREATE VIEW unvouched_run AS
SELECT id AS run,
       min((SELECT core_hours FROM run_limit),
           CASE WHEN flags & 256 OR ranks_recorded = ranks THEN own_core_hours
                ELSE own_core_hours * ranks_recorded / ranks END) AS allowed_hours
FROM run AS large
WHERE own_core_hours > 1000 AND (SELECT job.core_hours FROM job WHERE job.id = large.job) IS NULL;

DROP VIEW runs;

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
       flags & 1024 != 0 AS bypassed,
       flags & 2048 != 0 AS capped
FROM run;
