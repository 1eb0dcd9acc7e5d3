-- PAPI's counters, CPU time and memory. db/rollup_detail.h explains the numbers in `counter`.

-- name: counters
SELECT label,
       CASE counter WHEN 0 THEN 'CPU seconds' WHEN 1 THEN 'peak memory bytes'
                    ELSE (SELECT text FROM name WHERE id = counter - 2) END AS counter,
       runs,
       CASE counter WHEN 0 THEN value / 1e9 WHEN 1 THEN NULL ELSE value END AS total,
       value / iif(counter = 0, 1e9, 1.0) / iif(counter = 1, runs, ranks) AS per_rank,
       iif(counter = 1, NULL, value / iif(counter = 0, 1e9, 1.0) / rank_seconds) AS per_rank_second
FROM counter_totals
ORDER BY iif(:ordered, label, 0), max(rank_seconds) OVER (PARTITION BY label) DESC, label,
         min(counter_totals.counter, 2), 2;

-- name: notes
SELECT 'Each row rests on the runs that measured it. Peak memory is the mean, over runs, of the '
       || 'largest rank''s.';
