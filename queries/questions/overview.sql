-- question: How many jobs, runs, users and core-hours, and what share went on MPI?
-- position: 1
-- options: by
-- layout: sideways
-- notes-from: headline_notes
-- units.count: jobs, runs, users, projects, apps, partial_runs
-- units.number: core_hours, mpi_core_hours, job_core_hours
-- units.fraction: mpi_fraction, collective_share, p2p_share, coverage
-- plot.kind: bars
-- plot.title: The headline shares
-- plot.x: Share
-- plot.y: Measure
-- plot.whole: x
-- plot.series: mpi_fraction Core-hours in MPI
-- plot.series: collective_share MPI time in collectives
-- plot.series: p2p_share MPI time in point-to-point

-- view: overview
-- needs: headline
-- plot.series: mpi_fraction Core-hours in MPI
-- plot.series: collective_share MPI time in collectives
-- plot.series: p2p_share MPI time in point-to-point
-- plot.series: coverage Job core-hours profiled
SELECT label, CASE WHEN :has_jobs THEN jobs END AS jobs, runs, users, projects, apps, core_hours,
       mpi_core_hours, mpi_fraction, collective_share, p2p_share, partial_runs, job_core_hours,
       coverage
FROM headline ORDER BY CASE WHEN :ordered THEN label END, core_hours DESC, label;

-- view: runs
-- needs: run_headline
SELECT * FROM run_headline ORDER BY CASE WHEN :ordered THEN label END, core_hours DESC, label;
