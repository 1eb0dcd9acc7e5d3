-- name: period
SELECT count(*), total(core_hours), min(started), max(started + CAST(seconds AS INTEGER) + 1)
FROM chosen_run;
