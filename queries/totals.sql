-- name: create
CREATE TEMP TABLE totals_%d (%s);

-- name: members
SELECT id, block, grp FROM grouped_run LEFT JOIN rollup_run ON rollup_run.run = id;

-- name: last_block
SELECT max(id) FROM rollup_block;

-- name: call_totals
SELECT runs, calls FROM rollup_block WHERE id = ?1;

-- name: counter_totals
SELECT runs, counters FROM rollup_block WHERE id = ?1;

-- name: size_totals
SELECT runs, sizes FROM rollup_block WHERE id = ?1;
