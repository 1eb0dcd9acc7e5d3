-- Runs and their detail. The views are public; the tables may change in any release.
-- Nanoseconds are REAL, because a large run's sum passes 2^63. SQLite still stores a whole number
-- in such a column in as few bytes as an integer.

-- Clusters, users, projects and partitions, each stored once.
CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);

CREATE TABLE executable (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    script TEXT NOT NULL,                 -- '' unless it is a Python run
    app TEXT NOT NULL,                    -- from a pattern, or else the file's own name
    field TEXT,
    identified INTEGER NOT NULL DEFAULT 0, -- a pattern named it
    UNIQUE (path, script)
);

-- A project's field, where it has one, goes before that of the application.
CREATE TABLE project_field (project INTEGER PRIMARY KEY REFERENCES name, field TEXT NOT NULL);

CREATE TABLE library (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    UNIQUE (name, version)
);

-- The functions that some run called; base/functions.h explains the columns.
CREATE TABLE function (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    plain TEXT NOT NULL,
    family TEXT NOT NULL,
    class TEXT NOT NULL,
    mode TEXT NOT NULL,
    role TEXT NOT NULL
);

-- db/run.h explains the columns.
CREATE TABLE run (
    id INTEGER PRIMARY KEY,
    started INTEGER NOT NULL,
    cluster INTEGER REFERENCES name,
    user INTEGER NOT NULL REFERENCES name,
    project INTEGER REFERENCES name,
    partition INTEGER REFERENCES name,
    executable INTEGER NOT NULL REFERENCES executable,
    seconds REAL NOT NULL,
    ranks INTEGER NOT NULL,
    core_hours REAL,                      -- own_core_hours, scaled down to fit the job
    mpi_fraction REAL,
    complete INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    mpi_ns REAL NOT NULL,
    collective_ns REAL NOT NULL,
    p2p_ns REAL NOT NULL,
    wait_ns REAL,
    job INTEGER,                          -- the job record that it is joined to
    library INTEGER REFERENCES library,
    ranks_recorded INTEGER NOT NULL,
    nodes INTEGER NOT NULL,
    cores REAL,
    thread_required INTEGER,              -- 0 single, 1 funneled, 2 serialized, 3 multiple
    thread_provided INTEGER,
    mpi_threads INTEGER NOT NULL,
    omp_threads INTEGER,
    load_balance REAL,
    communication_efficiency REAL,
    serial_fraction REAL,
    local_bytes INTEGER,
    remote_bytes INTEGER,
    cpu_ns REAL,
    peak_bytes INTEGER,
    own_core_hours REAL,
    job_id TEXT,                          -- as the ranks saw it
    run_id TEXT NOT NULL UNIQUE,
    log INTEGER                           -- the place of its log in the archive
);
CREATE INDEX run_by_start ON run (started);
CREATE INDEX run_by_job_id ON run (job_id) WHERE job_id IS NOT NULL;

-- A run has some sixty rows of detail, which are most of the file. So their keys are packed into
-- the row's id; counts that are often equal are stored as differences, of which 0 takes no room;
-- and a time is in nanoseconds while that fits 4 bytes, and else in microseconds with a minus sign.
-- The views packed_call and packed_size undo the last, and run_call and run_size all of this.
CREATE TABLE stored_call (
    id INTEGER PRIMARY KEY,               -- the run, then 11 bits of function
    calls INTEGER NOT NULL,
    time REAL NOT NULL,
    wait REAL,
    sent INTEGER NOT NULL,
    received_over_sent INTEGER NOT NULL,
    messages_over_calls INTEGER,          -- NULL without a histogram
    blocks_over_sent INTEGER NOT NULL
);

CREATE TABLE stored_size (
    id INTEGER PRIMARY KEY,               -- the call's id, then 7 bits of bin and 6 of comm_bin
    messages INTEGER NOT NULL,
    time REAL NOT NULL,
    wait REAL
);

CREATE VIEW packed_call AS
SELECT id, calls, sent, received_over_sent, messages_over_calls, blocks_over_sent,
       CASE WHEN time < 0 THEN time * -1000 ELSE time END AS ns,
       CASE WHEN wait < 0 THEN wait * -1000 ELSE wait END AS wait_ns
FROM stored_call;

CREATE VIEW packed_size AS
SELECT id, messages,
       CASE WHEN time < 0 THEN time * -1000 ELSE time END AS ns,
       CASE WHEN wait < 0 THEN wait * -1000 ELSE wait END AS wait_ns
FROM stored_size;

CREATE VIEW run_call AS
SELECT run.id AS run, run_id, packed.id & 2047 AS function, calls, ns, packed.wait_ns AS wait_ns,
       sent, sent + received_over_sent AS received,
       coalesce(calls + messages_over_calls, 0) AS messages,  -- the entries of its histogram,
       sent + blocks_over_sent AS block_bytes                 -- and the sum of their sizes
FROM run
CROSS JOIN packed_call AS packed ON packed.id >= run.id << 11 AND packed.id < (run.id + 1) << 11;

-- Bins are numbered as in base/bins.h. comm_bin is 0 where the call has no communicator.
CREATE VIEW run_size AS
SELECT run.id AS run, run_id, packed.id >> 13 & 2047 AS function,
       packed.id >> 6 & 127 AS bin, packed.id & 63 AS comm_bin,
       messages, ns, packed.wait_ns AS wait_ns
FROM run
CROSS JOIN packed_size AS packed ON packed.id >= run.id << 24 AND packed.id < (run.id + 1) << 24;

CREATE TABLE run_counter (
    run INTEGER NOT NULL REFERENCES run,
    event INTEGER NOT NULL REFERENCES name,
    value REAL NOT NULL,
    PRIMARY KEY (run, event)
) WITHOUT ROWID;

-- The records that are loaded, by a hash of their id, so that none is loaded twice.
CREATE TABLE run_part (
    user INTEGER NOT NULL REFERENCES name,
    part INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES run,
    PRIMARY KEY (user, part)
) WITHOUT ROWID;

-- Where a late part looks for its run. A run that came whole in one record is not listed.
CREATE TABLE run_launch (
    user INTEGER NOT NULL REFERENCES name,
    launch INTEGER NOT NULL,              -- a hash of what the parts of one run have in common
    ended_us INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES run,
    length_us INTEGER NOT NULL,
    ambiguous INTEGER NOT NULL,
    PRIMARY KEY (user, launch, ended_us, run)
) WITHOUT ROWID;

CREATE TABLE ingest_state (
    archived_to INTEGER NOT NULL,         -- the database holds all logs before this place
    newest_record REAL
);
INSERT INTO ingest_state VALUES (0, NULL);

-- Why a job left no record, as its prolog noted it.
CREATE TABLE job_note (
    job_id TEXT NOT NULL,
    cluster INTEGER NOT NULL,             -- a name, or 0 if it is not known
    user INTEGER NOT NULL REFERENCES name,
    written INTEGER NOT NULL,
    reason TEXT NOT NULL,                 -- opted_out or not_enrolled
    PRIMARY KEY (job_id, cluster, user, written)
) WITHOUT ROWID;

-- Runs that are new or changed in the open transaction: yet to be joined and rolled up.
CREATE TABLE pending_run (run INTEGER PRIMARY KEY);

CREATE TABLE bin (id INTEGER PRIMARY KEY, low INTEGER NOT NULL, high INTEGER NOT NULL);
WITH RECURSIVE number (id) AS (VALUES (0) UNION ALL SELECT id + 1 FROM number WHERE id < 125),
lows AS (SELECT id, iif(id < 2, id, (1 << (id / 2)) + id % 2) AS low FROM number)
INSERT INTO bin
SELECT id, low, coalesce(lead(low) OVER (ORDER BY id) - 1, 9223372036854775807) FROM lows;

CREATE TABLE thread_level (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO thread_level VALUES (0, 'single'), (1, 'funneled'), (2, 'serialized'), (3, 'multiple');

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
       flags & 512 != 0 AS inexact_receives
FROM run;

CREATE VIEW calls AS
SELECT run_id, function.name AS function, class, calls,
       ns / 1e9 AS seconds, wait_ns / 1e9 AS wait_seconds,
       sent AS bytes_sent, received AS bytes_received
FROM run_call
CROSS JOIN function ON function.id = run_call.function;

CREATE VIEW sizes AS
SELECT run_id, function.name AS function, size.low, size.high,
       nullif(comm.low, 0) AS comm_low, nullif(comm.high, 0) AS comm_high,
       messages, ns / 1e9 AS seconds
FROM run_size
CROSS JOIN function ON function.id = run_size.function
CROSS JOIN bin AS size ON size.id = run_size.bin
CROSS JOIN bin AS comm ON comm.id = run_size.comm_bin;

CREATE VIEW counters AS
SELECT run_id, name.text AS event, value
FROM run_counter
JOIN run ON run.id = run_counter.run
JOIN name ON name.id = run_counter.event;
