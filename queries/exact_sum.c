/* sum(), as an aggregate and as a window function, without the error for large integers. */
#include "db/rollup_sums.h"
#include "queries/sql.h"

/* Packed, because SQLite aligns its memory to 8 bytes only. */
struct __attribute__((packed)) exact_sum {
    wide whole;
    long double real;
    int64_t values, reals;
};

static void add_value(sqlite3_context *context, sqlite3_value *value, int sign)
{
    struct exact_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    int type = sqlite3_value_numeric_type(value);
    if (!sum || type == SQLITE_NULL)
        return;
    sum->values += sign;
    if (type == SQLITE_INTEGER) {
        sum->whole += sign * (wide)sqlite3_value_int64(value);
    } else {
        sum->real += sign * sqlite3_value_double(value);
        sum->reals += sign;
    }
}

static void step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    add_value(context, values[0], 1);
}

static void step_back(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    add_value(context, values[0], -1);
}

static void give_result(sqlite3_context *context)
{
    const struct exact_sum *sum = sqlite3_aggregate_context(context, 0);
    if (!sum || !sum->values)
        return;
    if (!sum->reals && sum->whole == (int64_t)sum->whole)
        sqlite3_result_int64(context, (int64_t)sum->whole);
    else
        sqlite3_result_double(context, (double)(sum->real + (long double)sum->whole));
}

int sql_add_exact_sum(struct db *db, struct error *err)
{
    int code = sqlite3_create_window_function(db->handle, "sum", 1, SQLITE_UTF8, NULL, step,
                                              give_result, give_result, step_back, NULL);
    return code == SQLITE_OK ? 0 : db_error(db, err);
}
