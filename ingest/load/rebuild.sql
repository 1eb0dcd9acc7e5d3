-- name: counts
SELECT (SELECT count(*) FROM run), (SELECT count(*) FROM job);

-- name: hurry
-- Nothing depends on the draft until it is whole.
PRAGMA synchronous = OFF;

-- name: attach
ATTACH ?1 AS old;

-- name: losses
SELECT count(*), total(core_hours), min(started), max(started),
       (SELECT count(*) FROM old.run AS was JOIN main.run AS now USING (run_id)
        WHERE now.log < was.log),
       max(0, (SELECT count(*) FROM old.job) - (SELECT count(*) FROM main.job))
FROM old.run WHERE run_id NOT IN (SELECT run_id FROM main.run);

-- name: detach
DETACH old;
