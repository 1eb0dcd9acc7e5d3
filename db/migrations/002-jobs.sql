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
    runs INTEGER NOT NULL DEFAULT 0,      -- the runs joined to it
    synthetic INTEGER NOT NULL DEFAULT 0,
    submitted INTEGER,
    ended INTEGER,
    state TEXT,
    job_id TEXT NOT NULL,
    name TEXT,
    step_name TEXT                        -- that of its longest step, where steps are known
);
CREATE INDEX job_by_id ON job (job_id);

CREATE VIEW jobs AS
SELECT (SELECT text FROM name WHERE id = job.cluster) AS cluster,
       job_id,
       (SELECT text FROM name WHERE id = job.user) AS user,
       (SELECT text FROM name WHERE id = job.project) AS project,
       (SELECT text FROM name WHERE id = job.partition) AS partition,
       name, submitted, started, ended, seconds, nodes, cores, core_hours, state
FROM job;
