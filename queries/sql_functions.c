/* The functions that the questions' SQL calls. */
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "queries/session.h"

enum { KEPT_DAYS = 4096 };

static int month_at(int64_t epoch)
{
    struct tm local = clock_local(epoch);
    return (local.tm_year + TM_FIRST_YEAR) * MONTHS_PER_YEAR + local.tm_mon;
}

/* A UTC day, and its local month if that is the same all day; otherwise 0. */
struct kept_day {
    int64_t first_second;
    int month;
};

/* local_month(epoch): months since the year 0, in the site's zone. */
static void local_month(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct kept_day *days = sqlite3_user_data(context);
    int64_t epoch = sqlite3_value_int64(values[0]);
    int64_t first = epoch - epoch % SECONDS_PER_DAY;
    struct kept_day *day = &days[(uint64_t)epoch / SECONDS_PER_DAY % KEPT_DAYS];
    if (day->first_second != first) {
        int month = month_at(first);
        *day = (struct kept_day){first, month == month_at(first + SECONDS_PER_DAY) ? month : 0};
    }
    sqlite3_result_int(context, day->month ? day->month : month_at(epoch));
}

/* file_name(path): what follows the last slash. */
static void file_name(sqlite3_context *context, sqlite3_value *value)
{
    const char *path = (const char *)sqlite3_value_text(value);
    const char *slash = path ? strrchr(path, '/') : NULL;
    sqlite3_result_text(context, slash ? slash + 1 : path, -1, SQLITE_TRANSIENT);
}

struct sql_function {
    const char *name;
    void (*call)(sqlite3_context *context, sqlite3_value *value);
};

struct bound_function {
    const struct sql_function *function;
    const struct session *session;
};

static const struct session *session_of(sqlite3_context *context)
{
    return ((const struct bound_function *)sqlite3_user_data(context))->session;
}

static struct job_mark mark_of(sqlite3_context *context, sqlite3_value *job)
{
    const struct session *session = session_of(context);
    size_t row = (size_t)sqlite3_value_int64(job);
    return row < session->job_mark_count ? session->job_marks[row] : (struct job_mark){0};
}

static void job_runs(sqlite3_context *context, sqlite3_value *job)
{
    sqlite3_result_int64(context, mark_of(context, job).runs);
}

static void job_partial_runs(sqlite3_context *context, sqlite3_value *job)
{
    sqlite3_result_int64(context, mark_of(context, job).partial_runs);
}

static void job_has_production_run(sqlite3_context *context, sqlite3_value *job)
{
    sqlite3_result_int64(context, mark_of(context, job).production);
}

static void job_has_chosen_run(sqlite3_context *context, sqlite3_value *job)
{
    sqlite3_result_int64(context, mark_of(context, job).chosen);
}

static void as_count(sqlite3_context *context, sqlite3_value *value)
{
    sqlite3_result_text(context, format_count(sqlite3_value_double(value)).text, -1,
                        SQLITE_TRANSIENT);
}

static void as_percent(sqlite3_context *context, sqlite3_value *value)
{
    if (sqlite3_value_type(value) != SQLITE_NULL)
        sqlite3_result_text(context, format_percent(sqlite3_value_double(value)).text, -1,
                            SQLITE_TRANSIENT);
}

static void dispatch(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const struct bound_function *bound = sqlite3_user_data(context);
    bound->function->call(context, values[0]);
}

int session_add_functions(struct session *session, struct error *err)
{
    static const struct sql_function list[] = {{"file_name", file_name},
                                               {"job_runs", job_runs},
                                               {"job_partial_runs", job_partial_runs},
                                               {"job_has_production_run", job_has_production_run},
                                               {"job_has_chosen_run", job_has_chosen_run},
                                               {"as_count", as_count},
                                               {"as_percent", as_percent}};
    sqlite3 *handle = session->db->handle;
    int code = sqlite3_create_function_v2(handle, "local_month", 1, SQLITE_UTF8,
                                          mem_alloc(KEPT_DAYS, sizeof(struct kept_day)),
                                          local_month, NULL, NULL, free);
    for (size_t i = 0; i < COUNT_OF(list) && code == SQLITE_OK; i++) {
        struct bound_function *bound = mem_alloc(1, sizeof *bound);
        *bound = (struct bound_function){&list[i], session};
        code = sqlite3_create_function_v2(handle, list[i].name, 1, SQLITE_UTF8, bound, dispatch,
                                          NULL, NULL, free);
    }
    return code == SQLITE_OK ? 0 : db_error(session->db, err);
}
