-- name: counts
SELECT (SELECT count(*) FROM run), (SELECT count(*) FROM job);

-- name: hurry
-- Nothing depends on the draft until it is whole.
PRAGMA synchronous = OFF;
