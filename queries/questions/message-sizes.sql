-- The histograms. Each point-to-point message counts once, where it is sent, unless a receiving
-- function is named.

-- name: shared
WITH cell AS (
    SELECT label, plain, class, messages, seconds, core_hours, known_core_hours, wait_core_hours,
           bin, size.low, size.high,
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
       iif(sum(known_core_hours) > 0, sum(known_core_hours - wait_core_hours), NULL)
           AS transfer_core_hours,
       iif(sum(known_core_hours) > 0, sum(wait_core_hours), NULL) AS wait_core_hours,
       iif(sum(core_hours) > 0, sum(core_hours - known_core_hours), NULL) AS unknown_core_hours
FROM cell LEFT JOIN library ON trim(library.name || ' ' || version) = label
GROUP BY label, plain, low, comm_low
ORDER BY core_hours DESC, seconds DESC, plain, low, comm_low;

-- name: runs
SELECT grp, mean_size(means), core_hours FROM grouped_run JOIN rollup_run ON rollup_run.run = id;

-- name: notes
SELECT 'These are the sends and the collectives together; --function chooses among them. The size '
       || 'of a collective is that of one block.'
WHERE :function IS NULL;
