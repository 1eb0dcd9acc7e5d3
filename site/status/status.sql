-- name: last_sync
SELECT source, succeeded, error FROM job_sync ORDER BY attempted DESC, error IS NULL DESC LIMIT 1;

-- name: size
SELECT page_count * page_size FROM pragma_page_count, pragma_page_size;

-- name: capped
SELECT count(*) FROM run WHERE flags & 2048;

-- name: users
-- Those with any run or a recent job. Some logs number their users, and a version has numbers too.
-- `user > 0` lets the index run_by_user serve.
SELECT text FROM name
WHERE text GLOB '*[^0-9]*'
      AND (EXISTS (SELECT 1 FROM run WHERE user = name.id AND user > 0)
           OR id IN (SELECT user FROM scope_job));

-- name: identified_apps
SELECT DISTINCT app FROM executable WHERE identified;
