-- name: start
PRAGMA temp_store = MEMORY;

CREATE TEMP TABLE production_executable (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE production_name (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE asked_function (id INTEGER PRIMARY KEY, sized INTEGER NOT NULL);
CREATE TEMP TABLE feature (bit INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TEMP TABLE catalogue (plain TEXT PRIMARY KEY, class TEXT NOT NULL) WITHOUT ROWID;

-- name: add_feature
INSERT INTO feature VALUES (?1, ?2);

-- name: add_to_catalogue
INSERT OR IGNORE INTO catalogue VALUES (?1, ?2);

-- name: group
-- Takes the grouping's key for a run, and for a job. How a run's core-hours divide is defined here
-- and nowhere else.
DROP VIEW IF EXISTS temp.grouped_run;
CREATE TEMP VIEW grouped_run AS
SELECT %s AS grp, *,
       iif(mpi_fraction IS NULL, NULL, core_hours) AS timed_core_hours,
       core_hours * mpi_fraction AS mpi_core_hours,
       mpi_fraction * iif(mpi_ns > 0, collective_ns / mpi_ns, 0) AS collective_fraction,
       mpi_fraction * iif(mpi_ns > 0, p2p_ns / mpi_ns, 0) AS p2p_fraction,
       iif(load_balance IS NULL, NULL, core_hours) AS balanced_core_hours
FROM chosen_run AS run;

DROP VIEW IF EXISTS temp.grouped_job;
CREATE TEMP VIEW grouped_job AS SELECT %s AS grp, * FROM chosen_job AS job;

-- name: facts
-- Takes the flag of a synthetic run.
SELECT EXISTS (SELECT 1 FROM chosen_run),
       EXISTS (SELECT 1 FROM job),
       CASE WHEN EXISTS (SELECT 1 FROM rollup_block WHERE synthetic)
            THEN EXISTS (SELECT 1 FROM chosen_run WHERE flags & ?1) END;

-- name: has_synthetic_jobs
SELECT EXISTS (SELECT 1 FROM scope_job WHERE synthetic);
