-- name: last_run
SELECT coalesce(max(id), 0) FROM run;

-- name: probe_run
SELECT run.id FROM run JOIN executable ON executable.id = run.executable
WHERE run.id > ?1 AND path GLOB '*/mpicensus/probe-' || ?2 AND ranks = ?3 AND complete;

-- name: events
SELECT group_concat(text, ', ') FROM run_counter JOIN name ON name.id = event WHERE run = ?1;
