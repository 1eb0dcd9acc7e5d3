/* Opening a database: whose it is, which version it has, and the migrations that it lacks. */
#include <errno.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/memory.h"
#include "base/text.h"
#include "db/db.h"

#define OLDEST_SQLITE_NUMBER 3026000
#define TOO_OLD "mpicensus needs SQLite 3.26 or later"
_Static_assert(SQLITE_VERSION_NUMBER >= OLDEST_SQLITE_NUMBER, TOO_OLD ", not " SQLITE_VERSION);

enum { BUSY_MILLISECONDS = 60000 };

static const struct db_schema census = {"census database", "db/migrations/", 0x4d504943};

static int latest_version(const struct db_schema *schema)
{
    int count = 0;
    for (const struct asset *asset = assets; asset->path; asset++)
        count += g_str_has_prefix(asset->path, schema->migrations);
    return count;
}

/* 0 for an empty file, and -1 for one that this release must leave alone. */
static int stored_version(struct db *db, const struct db_schema *schema, struct error *err)
{
    sqlite3_stmt *identity = db_statement(db, "db/open.sql#identity", err);
    if (db_step(db, identity, err) < 0)
        return -1;
    int application_id = sqlite3_column_int(identity, 0);
    int version = sqlite3_column_int(identity, 1);
    bool empty = sqlite3_column_int(identity, 2) == 0 && version == 0;
    sqlite3_reset(identity);
    if (!empty && (application_id != schema->application_id || version < 0))
        return error_set(err, "%s is not a %s of mpicensus", db->path, schema->title);
    if (version > latest_version(schema))
        return error_set(err,
                         "%s has schema version %d, and this release knows %d: upgrade mpicensus",
                         db->path, version, latest_version(schema));
    return version;
}

/* Migration 001 fills a table with the help of iif(), which SQLite has only since 3.32. */
static void iif(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_value(context, values[sqlite3_value_int(values[0]) ? 1 : 2]);
}

static int run_migration(struct db *db, const char *path, struct error *err)
{
    if (sqlite3_create_function(db->handle, "iif", 3, SQLITE_UTF8, NULL, iif, NULL, NULL))
        return db_error(db, err);
    return db_script(db, path, err);
}

/* All in one transaction. The version is read again under the lock: another may have migrated. */
static int migrate(struct db *db, const struct db_schema *schema, struct error *err)
{
    if (db_begin(db, err) < 0)
        return -1;
    int stored = stored_version(db, schema, err);
    int result = stored < 0 ? -1 : 0;
    int version = 0;
    for (const struct asset *asset = assets; asset->path && result == 0; asset++)
        if (g_str_has_prefix(asset->path, schema->migrations) && ++version > stored)
            result = run_migration(db, asset->path, err);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             schema->application_id, version);
    if (result == 0 && sqlite3_exec(db->handle, stamp, NULL, NULL, NULL) != SQLITE_OK)
        result = db_error(db, err);
    return result < 0 ? -1 : db_commit(db, err);
}

static int connect_to(struct db *db, enum db_mode mode, struct error *err)
{
    static const int flags[] = {[DB_READ] = SQLITE_OPEN_READONLY,
                                [DB_WRITE] = SQLITE_OPEN_READWRITE,
                                [DB_CREATE] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
    if (sqlite3_libversion_number() < OLDEST_SQLITE_NUMBER)
        return error_set(err, TOO_OLD ", and has loaded %s", sqlite3_libversion());
    if (mode != DB_CREATE && access(db->path, R_OK) < 0) {
        if (errno == ENOENT)
            return error_set(err, "there is no database at %s: name it with --db", db->path);
        return error_errno(err, "cannot read %s", db->path);
    }
    /* The prefix keeps SQLite from taking a name for a URI or for ":memory:". */
    char *path = g_strdup_printf("%s%s", db->path[0] == '/' ? "" : "./", db->path);
    int code = sqlite3_open_v2(path, &db->handle, flags[mode] | SQLITE_OPEN_NOMUTEX, NULL);
    free(path);
    if (code != SQLITE_OK)
        return db_error(db, err);
    if (mode != DB_READ && sqlite3_db_readonly(db->handle, "main"))
        return error_set(err, "cannot write %s: run this as its owner", db->path);
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    /* Staff who cannot write the folder can read only while the log's two files exist. */
    int keep = 1;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
    return 0;
}

static struct db *new_db(const char *path)
{
    struct db *db = g_malloc0(sizeof *db);
    db->path = g_strdup(path);
    db->statements = MAP_OF(sqlite3_stmt *);
    return db;
}

static int open_writer(struct db *db, enum db_mode mode, const struct db_schema *schema,
                       struct error *err)
{
    int version = connect_to(db, mode, err) < 0 ? -1 : stored_version(db, schema, err);
    if (version < 0 || db_script(db, "db/open.sql#writer", err) < 0)
        return -1;
    return version < latest_version(schema) ? migrate(db, schema, err) : 0;
}

static int open_reader(struct db *db, enum db_mode mode, const struct db_schema *schema,
                       struct error *err)
{
    int version = connect_to(db, DB_READ, err) < 0 ? -1 : stored_version(db, schema, err);
    if (version < 0)
        return -1;
    if (version == 0)
        return error_set(err, "%s is empty: it is not a %s yet", db->path, schema->title);
    if (version < latest_version(schema) && mode == DB_READ) {
        struct db *writer = new_db(db->path);
        int result = open_writer(writer, DB_WRITE, schema, err);
        db_close(writer);
        if (result < 0)
            return error_context(err, "cannot upgrade from schema version %d", version);
    }
    return db_script(db, "db/open.sql#reader", err);
}

struct db *db_open_schema(const char *path, enum db_mode mode, const struct db_schema *schema,
                          struct error *err)
{
    struct db *db = new_db(path);
    bool reads = mode == DB_READ || mode == DB_READ_AS_IS;
    if ((reads ? open_reader : open_writer)(db, mode, schema, err) == 0)
        return db;
    db_close(db);
    return NULL;
}

struct db *db_open(const char *path, enum db_mode mode, struct error *err)
{
    return db_open_schema(path, mode, &census, err);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < db->statements.count; i++)
        sqlite3_finalize(*(sqlite3_stmt **)map_value_at(&db->statements, i));
    map_free(&db->statements);
    sqlite3_close_v2(db->handle);
    free(db->path);
    free(db);
}

void db_remove_logs(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *log = g_strdup_printf("%s%s", path, suffixes[i]);
        unlink(log);
    }
}
