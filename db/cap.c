#include "db/cap.h"

#include "base/memory.h"
#include "model/run.h"

#define SQL(name) "db/cap.sql#" name

int cap_set_limit(struct db *db, double core_hours, struct error *err)
{
    return db_finish(db, db_query(db, err, SQL("set_setting"), "d", core_hours), err);
}

static int reset_run(struct db *db, struct rollup *rollup, int64_t row, struct error *err)
{
    if (rollup_withdraw(rollup, row, err) < 0)
        return -1;
    return db_finish(db, db_query(db, err, SQL("reset"), "l", row), err);
}

int cap_prepare(struct db *db, struct rollup *rollup, struct error *err)
{
    if (db_finish(db, db_statement(db, SQL("set_limit"), err), err) < 0)
        return -1;
    if (sqlite3_changes(db->handle) == 0)
        return 0;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(int64_t));
    sqlite3_stmt *find = db_query(db, err, SQL("concerned"), "ii", RUN_CAPPED, RUN_PRUNED);
    int result;
    while ((result = db_step(db, find, err)) > 0) {
        int64_t row = sqlite3_column_int64(find, 0);
        g_array_append_val(rows, row);
    }
    for (size_t i = 0; i < rows->len && result == 0; i++)
        result = reset_run(db, rollup, g_array_index(rows, int64_t, i), err);
    return result;
}

int cap_refresh(struct db *db, struct error *err)
{
    if (db_finish(db, db_query(db, err, SQL("unmark"), "ii", RUN_CAPPED, RUN_PRUNED), err) < 0)
        return -1;
    return db_finish(db, db_query(db, err, SQL("cap"), "ii", RUN_CAPPED, RUN_PRUNED), err);
}
