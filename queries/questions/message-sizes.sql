-- question: How large are the messages, by count, by time and by communicator size?
-- position: 11
-- options: by, function
-- notes-from: all_functions
-- units.bytes: value
-- units.count: low, high, comm_low, comm_high, messages
-- units.seconds: seconds
-- units.number: core_hours, transfer_core_hours, wait_core_hours, unknown_core_hours
-- plot.kind: heat
-- plot.title: Message size against communicator size
-- plot.x: Message size, up to
-- plot.shade: Core-hours
-- plot.bytes: x
-- plot.log: shade
-- plot.keys: high, comm_high
-- plot.series: core_hours

-- view: messages
-- shape: size-distribution
-- needs: cell
-- own-groups: function, comm-size
-- plot.kind: cdf
-- plot.title: Message sizes
-- plot.x: Message size
-- plot.log: x
SELECT CASE :by WHEN 'function' THEN plain
                WHEN 'comm-size' THEN comm_low || coalesce('-' || nullif(comm_high, comm_low), '')
                ELSE label END AS label,
       bin, total(messages) AS messages, total(seconds) AS seconds, total(core_hours) AS core_hours
FROM cell
GROUP BY 1, bin
ORDER BY CASE WHEN :by = 'comm-size' THEN comm_low END, 1, bin;

-- view: runs
-- The view run_call would read all of a run's functions, where this finds just those asked about.
-- shape: distribution
-- default.function: MPI_Allreduce
-- notes-from: mean_size_notes
-- plot.kind: cdf
-- plot.title: Message sizes
-- plot.x: A run's mean message size
-- plot.log: x
SELECT grp, total(sent + blocks_over_sent) / total(calls + messages_over_calls) AS value, core_hours
FROM grouped_run AS run CROSS JOIN asked_function CROSS JOIN packed_call
WHERE sized AND packed_call.id = run.id << 11 | asked_function.id
      AND messages_over_calls IS NOT NULL
GROUP BY run.id;

-- view: bins
-- needs: cell
-- plot.y: Ranks in the communicator, up to
SELECT low, high, comm_low, comm_high, sum(messages) AS messages, sum(seconds) AS seconds,
       nullif(sum(core_hours), 0) AS core_hours, label
FROM cell
GROUP BY label, low, comm_low
ORDER BY label, low, comm_low;

-- view: cells
-- needs: cell
-- options: function
-- default.by: library
-- plot.y: Ranks in the communicator, up to
SELECT plain AS function, class, library.name AS library, nullif(version, '') AS version,
       low, high, comm_low, comm_high, sum(messages) AS messages, sum(seconds) AS seconds,
       nullif(sum(core_hours), 0) AS core_hours,
       CASE WHEN sum(core_hours) > sum(unknown_core_hours) THEN sum(transfer_core_hours) END
           AS transfer_core_hours,
       CASE WHEN sum(core_hours) > sum(unknown_core_hours) THEN sum(wait_core_hours) END
           AS wait_core_hours,
       CASE WHEN sum(core_hours) > 0 THEN sum(unknown_core_hours) END AS unknown_core_hours
FROM cell LEFT JOIN library ON trim(library.name || ' ' || version) = label
GROUP BY label, plain, low, comm_low
ORDER BY core_hours DESC, seconds DESC, plain, low, comm_low;

-- table: cell
-- A point-to-point message counts once, where it is sent, unless a receiving function is named.
-- needs: size_totals, nccl_sizes
SELECT label, plain, class, messages, seconds, core_hours,
       transfer_core_hours, wait_core_hours, unknown_core_hours, bin, size.low, size.high,
       nullif(comm.low, 0) AS comm_low, nullif(comm.high, 0) AS comm_high
FROM size_totals
JOIN function ON function.id = function
JOIN bin AS size ON size.id = bin
JOIN bin AS comm ON comm.id = comm_bin
WHERE function IN (SELECT id FROM asked_function WHERE sized)
UNION ALL
SELECT label, plain, class, calls, NULL, NULL, NULL, NULL, NULL, bin, size.low, size.high,
       comm.low, comm.high
FROM nccl_sizes
JOIN bin AS size ON size.id = bin
JOIN bin AS comm ON comm.id = comm_bin
WHERE function IN (SELECT id FROM asked_function WHERE sized);

-- table: all_functions
SELECT 'These are the sends and the collectives together; --function NAME chooses. The size '
       || 'of a collective is that of one block.'
WHERE :function IS NULL
UNION ALL
SELECT '--function collective,nccl --by function sets NCCL''s sizes beside MPI''s.'
WHERE :function IS NULL AND EXISTS (SELECT 1 FROM nccl_cell);

-- table: mean_size_notes
SELECT 'A value is one run''s mean size in ' || :function || '.'
UNION ALL
SELECT 'This is incomplete: it needs the calls of runs that have been pruned, of which there are '
       || as_count(count(*)) || '.'
FROM (SELECT 1 FROM rollup_key WHERE kind & :preserved_kind LIMIT 1) CROSS JOIN chosen_run
WHERE flags & :pruned_flag GROUP BY NULL;
