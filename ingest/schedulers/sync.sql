-- name: synced_to
SELECT synced_to FROM job_sync WHERE source = ?1 AND synced_to IS NOT NULL;

-- name: advance
-- A period from ?2 to ?3 counts only if it leaves no gap.
INSERT INTO job_sync (source, synced_to, attempted) VALUES (?1, ?3, ?4)
ON CONFLICT (source) DO UPDATE SET synced_to = ?3
WHERE synced_to IS NULL OR synced_to BETWEEN ?2 AND ?3;

-- name: finish
INSERT INTO job_sync (source, succeeded, attempted, error)
VALUES (?1, CASE WHEN ?3 IS NULL THEN ?2 END, ?2, ?3)
ON CONFLICT (source) DO UPDATE
SET succeeded = coalesce(excluded.succeeded, succeeded), attempted = ?2, error = ?3;
