-- name: leave_wal_mode
-- The copy must be one file. The exclusive lock avoids shared memory, which NFS may not offer.
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = OFF;

-- name: has_much_free_room
SELECT freelist_count > page_count / 10 FROM pragma_freelist_count, pragma_page_count;
