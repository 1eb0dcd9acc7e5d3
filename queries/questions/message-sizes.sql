-- The histograms. Each point-to-point message counts once, where it is sent, unless a receiving
-- function is named.

-- name: shared
WITH cell AS (
    SELECT label, plain, class, messages, seconds, core_hours,
           transfer_core_hours, wait_core_hours, unknown_core_hours, bin, size.low, size.high,
           nullif(comm.low, 0) AS comm_low, nullif(comm.high, 0) AS comm_high
    FROM size_totals
    JOIN function ON function.id = function
    JOIN bin AS size ON size.id = bin
    JOIN bin AS comm ON comm.id = comm_bin
    WHERE function IN (SELECT id FROM asked_function WHERE sized))

-- name: messages
SELECT CASE :by WHEN 'function' THEN plain
                WHEN 'comm-size' THEN comm_low || iif(comm_low = comm_high, '', '-' || comm_high)
                ELSE label END AS name,
       bin,
       total(CASE :weight WHEN 'time' THEN seconds WHEN 'core-hours' THEN core_hours
                          ELSE messages END)
FROM cell
GROUP BY name, bin
ORDER BY iif(:by = 'comm-size', comm_low, 0), name, bin;

-- name: bins
SELECT low, high, comm_low, comm_high, sum(messages) AS messages, sum(seconds) AS seconds,
       nullif(sum(core_hours), 0) AS core_hours, label
FROM cell
GROUP BY label, low, comm_low
ORDER BY label, low, comm_low;

-- name: cells
-- It is grouped by library.
SELECT plain AS function, class, library.name AS library, nullif(version, '') AS version,
       low, high, comm_low, comm_high, sum(messages) AS messages, sum(seconds) AS seconds,
       nullif(sum(core_hours), 0) AS core_hours,
       iif(sum(core_hours) > sum(unknown_core_hours), sum(transfer_core_hours), NULL)
           AS transfer_core_hours,
       iif(sum(core_hours) > sum(unknown_core_hours), sum(wait_core_hours), NULL)
           AS wait_core_hours,
       iif(sum(core_hours) > 0, sum(unknown_core_hours), NULL) AS unknown_core_hours
FROM cell LEFT JOIN library ON trim(library.name || ' ' || version) = label
GROUP BY label, plain, low, comm_low
ORDER BY core_hours DESC, seconds DESC, plain, low, comm_low;

-- name: runs
-- The view run_call would read all of a run's functions, where this finds just those asked about.
SELECT grp, total(sent + blocks_over_sent) / total(calls + messages_over_calls), core_hours
FROM grouped_run AS run CROSS JOIN asked_function CROSS JOIN packed_call
WHERE sized AND packed_call.id = run.id << 11 | asked_function.id
      AND messages_over_calls IS NOT NULL
GROUP BY run.id;

-- name: runs_notes
SELECT 'A value is one run''s mean size in ' || :function || '.'
UNION ALL
SELECT 'This is incomplete: it needs the calls of runs that have been pruned, of which there are '
       || as_count(count(*)) || '.'
FROM (SELECT 1 FROM rollup_key WHERE kind & :preserved_kind LIMIT 1) CROSS JOIN chosen_run
WHERE flags & :pruned_flag GROUP BY NULL;

-- name: notes
SELECT 'These are the sends and the collectives together; --function chooses among them. The size '
       || 'of a collective is that of one block.'
WHERE :function IS NULL;
