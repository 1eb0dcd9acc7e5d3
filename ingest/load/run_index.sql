-- name: archived_to
SELECT archived_to FROM ingest_state;

-- name: set_archived_to
UPDATE ingest_state SET archived_to = ?1;

-- name: set_newest
UPDATE ingest_state SET newest_record = max(coalesce(newest_record, 0), ?1);

-- name: newest
SELECT newest_record FROM ingest_state;

-- name: add_part
REPLACE INTO run_part (user, part, sequence, run) VALUES (?1, ?2, ?3, ?4);

-- name: find_part
SELECT run, sequence FROM run_part WHERE user = ?1 AND part = ?2;

-- name: add_launch
REPLACE INTO run_launch (user, launch, ended_us, run, length_us, ambiguous)
VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: delete_launch
DELETE FROM run_launch WHERE user = ?1 AND launch = ?2 AND run = ?3;

-- name: near_launches
-- The limit keeps the cost of a part bounded, however often a hint is repeated.
-- A run is near a part from ?3 to ?4 within ?5, or within ?6 if it still lacks ranks.
SELECT run, ambiguous, ended_us - length_us, ended_us
FROM (SELECT * FROM run_launch WHERE user = ?1 AND launch = ?2 AND ended_us >= ?3 - ?6
      ORDER BY ended_us LIMIT 65536) AS launch
WHERE max(ended_us - length_us - ?4, ?3 - ended_us) <=
      CASE WHEN NOT ambiguous AND (SELECT ranks_recorded < ranks FROM run WHERE id = launch.run)
           THEN ?6 ELSE ?5 END
LIMIT 1024;

-- name: find_log
SELECT run_id, log FROM run WHERE id = ?1 AND user = ?2;

-- name: find_id
SELECT 1 FROM run WHERE run_id = ?1;

-- name: find_note
-- It takes the same values as add_note.
SELECT ?5 FROM job_note WHERE job_id = ?1 AND cluster = ?2 AND user = ?3 AND written = ?4;

-- name: add_note
INSERT OR IGNORE INTO job_note (job_id, cluster, user, written, reason) VALUES (?1, ?2, ?3, ?4, ?5);

-- name: find_other
SELECT id FROM run
WHERE run_id = ?1 AND (complete OR (SELECT text FROM name WHERE id = user) != ?2
                       OR (started + 1 + seconds) * 1e6 < ?3 OR started * 1e6 > ?4);
