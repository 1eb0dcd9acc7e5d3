#include "site/forget/rows.h"

#define SQL(name) "site/forget/rows.sql#" name

static int reload_run(struct run_index *index, struct log_finder *finder, sqlite3_stmt *row,
                      struct error *err)
{
    struct log log = {.place = sqlite3_column_int64(row, 1)};
    g_strlcpy(log.run_id, db_column_text(row, 0), sizeof log.run_id);
    if (log_find(finder, log.run_id, log.place, &log.parts, err) < 0)
        return error_set(err, "%s; first run 'mpicensus rebuild', which drops that run", err->text);
    log.owner = (struct part_owner){log.parts.at[0]->user, log.parts.at[0]->cluster};
    int result = run_index_add(index, &log, err);
    parts_free(&log.parts);
    return result;
}

/* A pruned run cannot be taken out of its block's sums. So the block goes, and its other runs get
 * their detail back until the next prune. */
static int drop_pruned_blocks(struct run_index *index, struct archive *archive, struct error *err)
{
    struct db *db = index->store->db;
    if (db_execute(db, err, SQL("drop_pruned_blocks"), RUN_PRUNED, RUN_PRUNED) < 0)
        return -1;
    g_autoptr(GString) batch = g_string_new(NULL);
    struct log_finder finder = {.archive = archive, .cache = part_cache_new(NULL), .batch = batch};
    sqlite3_stmt *rows = db_statement(db, SQL("unpruned"), err);
    int result = 0;
    while (result == 0 && (result = db_step(db, rows, err)) > 0)
        result = reload_run(index, &finder, rows, err);
    sqlite3_reset(rows);
    part_cache_free(finder.cache);
    return result;
}

int forget_rows(struct run_index *index, struct archive *archive, const struct selection *selection,
                struct error *err)
{
    struct store *store = index->store;
    int result = drop_pruned_blocks(index, archive, err);
    for (size_t i = 0; i < selection->run_ids.count && result == 0; i++)
        result = store_delete_run(store, map_key_at(&selection->run_ids, i), err);
    /* Which names are still used shows only once the runs are joined anew. */
    if (result < 0 || db_script(store->db, SQL("delete"), err) < 0 ||
        run_index_commit(index, -1, err) < 0 || store_begin(store, err) < 0 ||
        db_script(store->db, SQL("delete_unused"), err) < 0)
        return -1;
    return run_index_commit(index, -1, err);
}
