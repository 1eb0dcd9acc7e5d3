-- Sums over blocks of runs, so that queries need not read each run's detail. Every run is in one
-- block. A query uses a block's sums if it wants all of its runs, and their detail otherwise, so
-- how runs are dealt to blocks decides the speed of an answer and never its value.

-- The last three columns are packed as in db/rollup_sums.h.
CREATE TABLE rollup_block (
    id INTEGER PRIMARY KEY,
    runs INTEGER NOT NULL DEFAULT 0,
    synthetic INTEGER NOT NULL DEFAULT 0,
    calls BLOB,
    counters BLOB,
    sizes BLOB
);
CREATE INDEX rollup_synthetic ON rollup_block (synthetic) WHERE synthetic;

-- Which block takes which runs; db/rollup.c explains. 0 stands for unknown or shared.
CREATE TABLE rollup_key (
    month INTEGER NOT NULL,
    cluster INTEGER NOT NULL,
    executable INTEGER NOT NULL,
    library INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    user INTEGER NOT NULL,
    project INTEGER NOT NULL,
    block INTEGER NOT NULL,
    runs INTEGER NOT NULL,                -- that have this key, whichever block they are in,
    core_hours REAL NOT NULL,             -- their core-hours,
    first_start INTEGER,                  -- and bounds on their starts
    last_start INTEGER,
    PRIMARY KEY (month, cluster, executable, library, kind, user, project)
) WITHOUT ROWID;

CREATE TABLE rollup_run (
    run INTEGER PRIMARY KEY,
    block INTEGER NOT NULL,
    features INTEGER NOT NULL             -- the bits of db/rollup_features.h
);
