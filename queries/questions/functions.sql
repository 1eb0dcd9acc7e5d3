-- Calls, time and bytes by function, for `collectives`, `p2p` and `functions`.

-- name: shared
-- Initialising and finalising lie outside a run's time, and so have no share of it. Shares are of
-- core-hours, or of seconds where no core-hours are known.
WITH whole AS MATERIALIZED (
    SELECT label, sum(core_hours) AS core_hours, sum(seconds) AS seconds
    FROM call_totals JOIN function ON function.id = function
    WHERE class != 'init' GROUP BY label),
used AS (
    SELECT call.label, plain, family, mode, calls, call.seconds, bytes, messages, block_bytes,
           transfer_seconds + wait_seconds AS known_seconds, wait_seconds,
           whole.core_hours AS group_core_hours,
           iif(class = 'init' OR (call.core_hours = 0 AND call.seconds > 0), NULL, call.core_hours)
               AS core_hours,
           CASE WHEN class = 'init' THEN NULL
                WHEN whole.core_hours = 0 THEN call.seconds / whole.seconds
                WHEN call.core_hours > 0 OR call.seconds = 0 THEN call.core_hours / whole.core_hours
           END AS share
    FROM call_totals AS call
    JOIN function ON function.id = function
    LEFT JOIN whole ON whole.label IS call.label
    WHERE class = coalesce(:class, class) AND function IN (SELECT id FROM asked_function))

-- name: functions
SELECT plain AS function, sum(calls) AS calls, sum(seconds) AS seconds, sum(bytes) AS bytes,
       sum(core_hours) AS core_hours, sum(share) AS mpi_share,
       total(block_bytes) / sum(messages) AS mean_bytes,
       iif(sum(known_seconds) > 0, sum(wait_seconds), NULL) AS wait_seconds,
       sum(wait_seconds) / sum(known_seconds) AS wait_share,
       mode, label
FROM used
GROUP BY label, plain
ORDER BY iif(:ordered, label, 0), group_core_hours DESC, label,
         mpi_share DESC, seconds DESC, plain;

-- name: modes
-- A partitioned operation is a persistent one.
SELECT family AS function, sum(calls) AS calls, sum(seconds) AS seconds, sum(bytes) AS bytes,
       sum(core_hours) AS core_hours, sum(share) AS mpi_share,
       sum(calls * (mode = 'blocking')) AS blocking_calls,
       sum(calls * (mode = 'nonblocking')) AS nonblocking_calls,
       sum(calls * (mode IN ('persistent', 'partitioned'))) AS persistent_calls,
       sum(seconds * (mode = 'blocking')) AS blocking_seconds,
       sum(seconds * (mode = 'nonblocking')) AS nonblocking_seconds,
       sum(seconds * (mode IN ('persistent', 'partitioned'))) AS persistent_seconds,
       label
FROM used
GROUP BY label, family
ORDER BY iif(:ordered, label, 0), group_core_hours DESC, label,
         mpi_share DESC, seconds DESC, family;

-- name: notes
SELECT 'Seconds are summed over ranks and threads, and bytes are those sent. The time for which a '
       || 'nonblocking or persistent operation is awaited is under the waits and tests.'
       || iif(:view = 'modes', '', ' --view modes puts those forms beside the blocking ones.');
