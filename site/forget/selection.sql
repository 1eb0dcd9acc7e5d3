-- name: select
-- Backups are read with this too, so it keeps to the columns of migration 002.
CREATE TEMP TABLE IF NOT EXISTS removed_run (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE IF NOT EXISTS removed_job (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE IF NOT EXISTS removed_note (
    job_id TEXT, cluster INTEGER, user INTEGER, written INTEGER);
DELETE FROM removed_run;
DELETE FROM removed_job;
DELETE FROM removed_note;

INSERT INTO removed_run SELECT id FROM run
WHERE is_covered(run_id, (SELECT text FROM name WHERE id = run.user), job_id,
                 (SELECT text FROM name WHERE id = run.cluster), started);

INSERT INTO removed_job SELECT id FROM job
WHERE is_covered(NULL, (SELECT text FROM name WHERE id = job.user), job_id,
                 (SELECT text FROM name WHERE id = job.cluster), coalesce(started, submitted, ended));

INSERT INTO removed_note SELECT job_id, cluster, user, written FROM job_note
WHERE is_covered(NULL, (SELECT text FROM name WHERE id = job_note.user), job_id,
                 (SELECT text FROM name WHERE id = job_note.cluster), written);

-- name: run_totals
SELECT count(*), count(DISTINCT user), total(core_hours), min(started), max(started)
FROM run WHERE id IN removed_run;

-- name: job_totals
SELECT count(*), count(DISTINCT user), total(core_hours), min(coalesce(started, submitted, ended)),
       max(coalesce(started, submitted, ended))
FROM job WHERE id IN removed_job;

-- name: note_totals
SELECT count(*), count(DISTINCT user), 0, min(written), max(written) FROM removed_note;

-- name: runs
SELECT run_id, (SELECT text FROM name WHERE id = run.user) FROM run WHERE id IN removed_run;

-- name: jobs
SELECT job_id FROM job WHERE id IN removed_job;

-- name: has_job
SELECT 1 FROM removed_job WHERE id = ?1;
