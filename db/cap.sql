-- name: set_setting
UPDATE run_limit SET setting = ?1 WHERE setting != ?1;

-- name: set_limit
UPDATE run_limit SET core_hours = (SELECT core_hours FROM wanted_run_limit)
WHERE core_hours != (SELECT core_hours FROM wanted_run_limit);

-- name: concerned
-- Here and below, ?1 is the flag of a capped run, and ?2 that of a pruned one.
SELECT run FROM unvouched_run JOIN run ON run.id = unvouched_run.run
WHERE NOT flags & ?2 AND (flags & ?1 OR core_hours > allowed_hours);

-- name: reset
UPDATE run SET core_hours = own_core_hours WHERE id = ?1;

-- name: unmark
-- A run stays marked if it has only been made pending for another reason.
UPDATE run SET flags = flags & ~?1
WHERE id IN (SELECT run FROM pending_run) AND flags & ?1 AND NOT flags & ?2
  AND (core_hours = own_core_hours
       OR core_hours IS NOT (SELECT allowed_hours FROM unvouched_run WHERE run = run.id));

-- name: cap
UPDATE run SET flags = flags | ?1,
               core_hours = (SELECT allowed_hours FROM unvouched_run WHERE run = run.id)
WHERE id IN (SELECT run FROM pending_run) AND NOT flags & ?2
  AND core_hours > (SELECT allowed_hours FROM unvouched_run WHERE run = run.id);
