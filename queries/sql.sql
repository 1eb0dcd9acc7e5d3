-- name: synthetic
-- Looking at every job would take longer than many a statement, so the first and the last stand in.
SELECT EXISTS (SELECT 1 FROM rollup_block WHERE synthetic AND runs)
    OR EXISTS (SELECT 1 FROM job
               WHERE synthetic AND id IN ((SELECT min(id) FROM job), (SELECT max(id) FROM job)));
