-- question: How long do jobs take, and are the profiled ones typical?
-- position: 4
-- about: jobs
-- needs: jobs
-- units.seconds: value
-- plot.kind: cdf
-- plot.title: The length of jobs
-- plot.x: Run time
-- plot.log: x

-- view: distribution
-- shape: job-distribution
-- without-jobs: of_runs
SELECT population, seconds AS value, core_hours FROM chosen_job;

-- view: comparison
-- shape: job-comparison
-- plot.kind: bars
-- plot.title: The length of profiled jobs and of the rest
-- plot.x: Run time
-- plot.y: Jobs
-- plot.log: x
-- plot.keys: sample
-- plot.series: p10 10th percentile
-- plot.series: median Median
-- plot.series: p90 90th percentile
SELECT population, seconds AS value, core_hours FROM chosen_job;

-- view: groups
-- shape: distribution
-- options: by, population
-- default.by: cluster
SELECT grp, seconds AS value, core_hours FROM grouped_job
WHERE NOT :population OR population & :population;

-- table: of_runs
SELECT 1 AS population, seconds AS value, core_hours FROM chosen_run;
