-- MPI's core-hours as transfer, waiting, and time that is not known to be either; for `imbalance`
-- and `savings`.

-- name: run_totals
SELECT grp, runs, core_hours, balanced_core_hours, balance, efficiency, local_bytes, remote_bytes
FROM grouped_terms;

-- name: calls
WITH timed AS (SELECT * FROM call_totals),

-- name: sizes
WITH timed AS (SELECT * FROM size_totals WHERE bin BETWEEN :first_bin AND :last_bin),

-- name: shared
-- It follows `calls`, or `sizes` where a range of sizes is asked for.
split AS MATERIALIZED (
    SELECT label, plain, sum(core_hours) AS mpi, sum(unknown_core_hours) AS unknown,
           sum(transfer_core_hours + wait_core_hours) AS known, sum(wait_core_hours) AS waiting
    FROM timed JOIN function ON function.id = function
    WHERE class != 'init' AND function IN (SELECT id FROM asked_function)
    GROUP BY label, plain),
whole AS (
    SELECT label, sum(mpi) AS mpi, sum(known) AS known, sum(waiting) AS waiting,
           sum(unknown) AS unknown, count(*) AS functions
    FROM split GROUP BY label)

-- name: imbalance
SELECT run.label, core_hours, iif(core_hours IS NULL, NULL, mpi) AS mpi_core_hours,
       iif(known > 0, waiting, NULL) AS wait_core_hours,
       iif(known > 0, known - waiting, NULL) AS transfer_core_hours,
       iif(core_hours IS NULL, NULL, unknown) AS unknown_core_hours,
       balance / balanced_core_hours AS load_balance,
       efficiency / balanced_core_hours AS comm_efficiency,
       local_bytes, remote_bytes
FROM run_totals AS run LEFT JOIN whole ON whole.label IS run.label
ORDER BY iif(:ordered, run.label, 0), core_hours DESC, run.label;

-- name: imbalance_notes
SELECT 'Waiting can be told from transfer only in collectives where every rank needs every other; '
       || 'the rest of the MPI time is unknown. Local and remote bytes are point-to-point, within '
       || 'and between nodes.';

-- name: savings
SELECT target.label, target, :faster * (mpi - waiting) AS saved_core_hours,
       :faster * (mpi - waiting) / core_hours AS core_hour_share,
       iif(unknown > 0, 'upper bound', 'estimate') AS bound,
       mpi AS mpi_core_hours, iif(known > 0, waiting, NULL) AS wait_core_hours,
       unknown AS unknown_core_hours
FROM (SELECT 0 AS place, label, coalesce(:function, 'all MPI') AS target,
             mpi, known, waiting, unknown
      FROM whole WHERE :function IS NULL OR functions > 1
      UNION ALL
      SELECT 1, label, plain, mpi, known, waiting, unknown FROM split) AS target
JOIN run_totals AS run ON run.label IS target.label
WHERE mpi > 0
ORDER BY iif(:ordered, run.label, 0), core_hours DESC, run.label,
         place, saved_core_hours DESC, target;

-- name: savings_notes
SELECT 'If these calls took ' || printf('%g', 100 * :faster) || '% less time. Known waiting does '
       || 'not shrink. Where waiting is unknown, all of the time is taken to shrink, which '
       || 'gives an upper bound.';
