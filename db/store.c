/* Transactions, and the small tables in which each name is stored once. */
#include "db/store.h"

#include <string.h>

#include "base/memory.h"
#include "db/cap.h"
#include "db/join.h"

/* Rows that are known to exist. A rollback may take them away, so each transaction starts anew. */
struct store_cache {
    struct map names;
    int64_t *functions; /* by their place in the catalogue */
};

struct store *store_open(const char *path, enum db_mode mode, struct error *err)
{
    struct db *db = db_open(path, mode, err);
    if (!db)
        return NULL;
    struct store *store = g_malloc0(sizeof *store);
    store->db = db;
    store->cache = g_malloc0(sizeof *store->cache);
    store->cache->names = MAP_OF(int64_t);
    store->cache->functions = g_malloc0_n(function_count, sizeof(int64_t));
    return store;
}

static void end_transaction(struct store *store)
{
    rollup_free(store->rollup);
    store->rollup = NULL;
    map_free(&store->cache->names);
    memset(store->cache->functions, 0, function_count * sizeof(int64_t));
}

void store_close(struct store *store)
{
    if (!store)
        return;
    end_transaction(store);
    sqlite3_finalize(store->add_run);
    db_close(store->db);
    free(store->cache->functions);
    free(store->cache);
    free(store);
}

int store_begin(struct store *store, struct error *err)
{
    if (db_begin(store->db, err) < 0)
        return -1;
    store->rollup = rollup_new(store->db);
    return 0;
}

int store_commit(struct store *store, struct error *err)
{
    if (cap_prepare(store->db, store->rollup, err) < 0 ||
        join_refresh(store->db, store->rollup, err) < 0 || cap_refresh(store->db, err) < 0 ||
        rollup_refresh(store->rollup, err) < 0 || db_commit(store->db, err) < 0) {
        store_rollback(store);
        return -1;
    }
    end_transaction(store);
    return 0;
}

void store_rollback(struct store *store)
{
    db_rollback(store->db);
    end_transaction(store);
}

int store_name(struct store *store, const char *text, int64_t *id, struct error *err)
{
    *id = 0;
    if (!text || !*text)
        return 0;
    struct db *db = store->db;
    int64_t *known = map_add(&store->cache->names, text, strlen(text), NULL);
    int found = *known != 0;
    if (!found)
        found = db_integer(db, db_query(db, err, "db/store.sql#find_name", "s", text), known, err);
    if (!found)
        found = db_insert(db, db_query(db, err, "db/store.sql#add_name", "s", text), known, err);
    *id = *known;
    return found < 0 ? -1 : 0;
}

int store_function(struct store *store, const struct function *function, int64_t *id,
                   struct error *err)
{
    struct db *db = store->db;
    int64_t *known = &store->cache->functions[function - functions];
    int found = *known != 0;
    if (!found) {
        sqlite3_stmt *find = db_query(db, err, "db/store.sql#find_function", "s", function->name);
        found = db_integer(db, find, known, err);
    }
    if (!found) {
        sqlite3_stmt *add =
            db_query(db, err, "db/store.sql#add_function", "ssssss", function->name,
                     function->plain, function->family, function_class_name(function->class),
                     function_mode_name(function->mode), function_role_name(function->role));
        found = db_insert(db, add, known, err);
    }
    *id = *known;
    return found < 0 ? -1 : 0;
}

int store_executable(struct store *store, const struct run *run, int64_t *id, struct error *err)
{
    struct db *db = store->db;
    const char *script = run->script ? run->script : "";
    sqlite3_stmt *find =
        db_query(db, err, "db/store.sql#find_executable", "ss", run->executable, script);
    int found = db_integer(db, find, id, err);
    if (!found) {
        struct store_label label = store->label(store->label_context, run->executable, script);
        sqlite3_stmt *add =
            db_query(db, err, "db/store.sql#add_executable", "ssssi", run->executable, script,
                     label.app, label.field, label.identified);
        found = db_insert(db, add, id, err);
    }
    return found < 0 ? -1 : 0;
}

int store_library(struct store *store, const struct run *run, int64_t *id, struct error *err)
{
    *id = 0;
    if (!run->library)
        return 0;
    struct db *db = store->db;
    const char *version = run->library_version ? run->library_version : "";
    sqlite3_stmt *find =
        db_query(db, err, "db/store.sql#find_library", "ss", run->library, version);
    int found = db_integer(db, find, id, err);
    if (!found) {
        sqlite3_stmt *add =
            db_query(db, err, "db/store.sql#add_library", "ss", run->library, version);
        found = db_insert(db, add, id, err);
    }
    return found < 0 ? -1 : 0;
}
