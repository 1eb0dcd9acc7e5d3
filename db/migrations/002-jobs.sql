-- The scheduler's job records: one row for each attempt of a job.

CREATE TABLE job (
    id INTEGER PRIMARY KEY,
    started INTEGER,                      -- NULL if it never started
    cluster INTEGER REFERENCES name,
    user INTEGER REFERENCES name,
    project INTEGER REFERENCES name,
    partition INTEGER REFERENCES name,
    seconds INTEGER,
    nodes INTEGER,
    cores INTEGER,
    core_hours REAL,
    runs INTEGER NOT NULL DEFAULT 0,      -- joined to it, or to its heterogeneous job
    synthetic INTEGER NOT NULL DEFAULT 0,
    submitted INTEGER,
    ended INTEGER,
    state TEXT,
    job_id TEXT NOT NULL,
    name TEXT,
    step_name TEXT,                       -- that of its longest step, where steps are known
    task TEXT,                            -- an array task's other id, such as 5_0
    leader TEXT                           -- in a later component of a heterogeneous job, the first
);
CREATE INDEX job_by_id ON job (job_id);
CREATE INDEX job_by_start ON job (started);
CREATE INDEX job_by_task ON job (task) WHERE task IS NOT NULL;
CREATE INDEX job_by_leader ON job (leader) WHERE leader IS NOT NULL;

-- The ids of jobs that are new or changed in the open transaction, and that some run names.
CREATE TABLE pending_job (job_id TEXT PRIMARY KEY) WITHOUT ROWID;

-- What a joined run said itself, where its job says otherwise.
CREATE TABLE run_claim (
    run INTEGER PRIMARY KEY,
    cluster INTEGER REFERENCES name,
    project INTEGER REFERENCES name,
    partition INTEGER REFERENCES name
);

-- How far `jobs sync` has come with each source.
CREATE TABLE job_sync (
    source TEXT PRIMARY KEY,
    synced_to INTEGER,
    succeeded INTEGER,
    attempted INTEGER NOT NULL,
    error TEXT                            -- of the last attempt
);

-- One row: a hash of the patterns in use, and the last executable and name that they have labelled.
CREATE TABLE labelled (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    patterns INTEGER NOT NULL,
    executable INTEGER NOT NULL,
    name INTEGER NOT NULL
);

CREATE VIEW jobs AS
SELECT (SELECT text FROM name WHERE id = job.cluster) AS cluster,
       job_id,
       (SELECT text FROM name WHERE id = job.user) AS user,
       (SELECT text FROM name WHERE id = job.project) AS project,
       (SELECT text FROM name WHERE id = job.partition) AS partition,
       name, submitted, started, ended, seconds, nodes, cores, core_hours, state,
       runs, step_name, task, leader, synthetic
FROM job;
