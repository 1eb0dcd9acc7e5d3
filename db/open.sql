-- name: identity
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version;

-- name: reader
PRAGMA cache_size = -32768;

-- name: writer
-- Readers go on beside the one writer. A commit is on disk before records are deleted for it.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 67108864;
PRAGMA cache_size = -32768;
