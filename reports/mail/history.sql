-- name: cooldown
-- A refusal counts only while the address stays the same, and tells the user of no run.
SELECT rule, max(attempted), max(CASE WHEN state = 'refused' THEN 0 ELSE newest_run END)
FROM message JOIN finding ON finding.message = message.id
WHERE user = ?1
  AND (state IN ('sending', 'sent', 'uncertain') OR (state = 'refused' AND address = ?2))
GROUP BY rule;

-- name: past_findings
-- With min(), SQLite takes the other columns from the row of the first telling.
SELECT user, app, rule, min(attempted), share, mpi_fraction
FROM message JOIN finding ON finding.message = message.id
WHERE state = 'sent' AND told AND attempted >= ?1
GROUP BY user, app, rule;

-- name: unfinished
SELECT id, user, written, state = 'sending', core_hours, subject, text, html, address
FROM message WHERE state IN ('queued', 'sending') ORDER BY id;

-- name: findings
SELECT rule, app, core_hours FROM finding WHERE message = ?1 AND told ORDER BY place;

-- name: add_message
INSERT INTO message (user, address, written, state, core_hours, subject, text, html)
VALUES (?1, ?2, ?3, 'queued', ?4, ?5, ?6, ?7);

-- name: add_finding
INSERT INTO finding VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9);

-- name: replace
UPDATE message SET state = 'dropped', trouble = 'a newer message replaced it', text = NULL, html = NULL
WHERE user = ?1 AND state = 'queued';

-- name: update
UPDATE message
SET state = ?2, trouble = ?3, address = coalesce(?4, address),
    attempted = CASE WHEN state = 'sending' OR ?2 = 'dropped' THEN attempted ELSE ?5 END,
    text = CASE WHEN ?2 IN ('queued', 'sending') THEN text END,
    html = CASE WHEN ?2 IN ('queued', 'sending') THEN html END
WHERE id = ?1;

-- name: messages
SELECT id, user, written, state IN ('queued', 'sending') FROM message;

-- name: delete_findings
DELETE FROM finding WHERE message = ?1;

-- name: delete_message
DELETE FROM message WHERE id = ?1;
