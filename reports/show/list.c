/* Lists of runs, with a line for each. */
#include <string.h>

#include "base/format.h"
#include "model/limit.h"
#include "reports/show/screen.h"

/* Above the view of one of them. */
enum { LISTED_RUNS = 10 };

/* What to give `show` for it. */
static const char *job_of(const struct run *run)
{
    return run->task ? run->task : run->job_id ? run->job_id : run->id;
}

static const char *verdict_word(const struct run *run)
{
    return run->verdict >= 0 && run->verdict < LIMIT_COUNT ? limit_name(run->verdict) : NULL;
}

static void add_state(struct table *table, const struct run *run)
{
    const char *state = run->complete              ? "complete"
                        : run->flags & RUN_ABORTED ? "aborted"
                        : run->flags & RUN_EXITED  ? "exited"
                        : run->is_unloaded         ? "unfinished"
                                                   : "partial";
    /* A job may complete although one of its runs did not. */
    bool job_explains = run->job_state && strcmp(state, "partial") == 0 &&
                        strcmp(run->job_state, "COMPLETED") != 0 &&
                        strcmp(run->job_state, "RUNNING") != 0;
    g_autofree char *word = g_ascii_strdown(job_explains ? run->job_state : state, -1);
    table_add_text(table, word);
}

/* There is no room for both ids, so the runs of one job go by their own. */
static void add_table(GString *out, struct run *const *runs, size_t count, bool by_job,
                      struct show_style style)
{
    struct table table = {0};
    table_add_column(&table, by_job ? "Job" : "Run", UNIT_PLAIN);
    table_add_column(&table, "started", UNIT_TIME);
    table_add_column(&table, "ranks", UNIT_COUNT);
    table_add_column(&table, "time", UNIT_SECONDS);
    if (by_job) {
        table_add_column(&table, "verdict", UNIT_PLAIN);
        table_add_column(&table, "state", UNIT_PLAIN);
    } else {
        table_add_column(&table, "in MPI", UNIT_FRACTION);
    }
    table_add_column(&table, "application", UNIT_PLAIN);
    for (size_t i = 0; i < count; i++) {
        const struct run *run = runs[i];
        table_add_text(&table, by_job ? job_of(run) : run->id);
        table_add_real(&table, run->started);
        table_add_integer(&table, run->ranks);
        table_add_real(&table, run->seconds);
        if (by_job) {
            table_add_text(&table, verdict_word(run));
            add_state(&table, run);
        } else {
            table_add_real(&table, run->mpi_fraction);
        }
        g_autofree char *app =
            g_strdup_printf("%s%s", run->app, by_job || run->complete ? "" : " (partial)");
        table_add_text(&table, app);
    }
    screen_take_table(&(struct screen){out, style, NULL}, &table);
}

void show_list(GString *out, struct run *const *runs, size_t count, struct show_style style)
{
    size_t listed = style.everything ? count : MIN(count, LISTED_RUNS);
    bool is_array = false;
    for (size_t i = 1; i < count; i++)
        is_array |= g_strcmp0(runs[i]->job_id, runs[0]->job_id) != 0;
    g_string_append_printf(out, "There are %s runs%s.\n", format_count((double)count).text,
                           listed < count ? ", and these are the latest" : "");
    add_table(out, runs + count - listed, listed, is_array, style);
}

void show_history(GString *out, struct run *const *runs, size_t count, struct show_style style)
{
    add_table(out, runs, count, true, style);
    for (size_t i = 0; i < count; i++) {
        if (runs[i]->flags & RUN_SYNTHETIC) {
            g_string_append(out, "\nThis has synthetic data: runs that never took place.\n");
            break;
        }
    }
}

void show_history_json(GString *out, struct run *const *runs, size_t count)
{
    static const char *const columns[] = {"run_id",  "job_id",  "task",  "started", "ranks",
                                          "seconds", "verdict", "state", "app",     "synthetic"};
    AUTO_TABLE table = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_column(&table, columns[i], UNIT_PLAIN);
    for (size_t i = 0; i < count; i++) {
        const struct run *run = runs[i];
        table_add_text(&table, run->id);
        table_add_text(&table, run->job_id);
        table_add_text(&table, run->task);
        table_add_integer(&table, (int64_t)run->started);
        table_add_integer(&table, run->ranks);
        table_add_real(&table, run->seconds);
        table_add_text(&table, verdict_word(run));
        add_state(&table, run);
        table_add_text(&table, run->app);
        table_add_integer(&table, (run->flags & RUN_SYNTHETIC) != 0);
    }
    table_render(out, &table, TABLE_JSON);
}
