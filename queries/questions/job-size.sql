-- question: How many nodes do jobs have, and are the profiled ones typical?
-- position: 3
-- about: jobs
-- needs: jobs
-- units.count: value
-- plot.kind: cdf
-- plot.title: The size of jobs
-- plot.x: Nodes

-- view: distribution
-- shape: job-distribution
-- without-jobs: of_runs
-- plot.log: x
SELECT population, nodes AS value, core_hours FROM chosen_job;

-- view: comparison
-- shape: job-comparison
-- plot.kind: bars
-- plot.title: The size of profiled jobs and of the rest
-- plot.x: Nodes
-- plot.y: Jobs
-- plot.keys: sample
-- plot.series: p10 10th percentile
-- plot.series: median Median
-- plot.series: p90 90th percentile
SELECT population, nodes AS value, core_hours FROM chosen_job;

-- view: groups
-- shape: distribution
-- options: by, population
-- default.by: cluster
-- plot.log: x
SELECT grp, nodes AS value, core_hours FROM grouped_job
WHERE NOT :population OR population & :population;

-- table: of_runs
SELECT 1 AS population, nodes AS value, core_hours FROM chosen_run;
