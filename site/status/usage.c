#include "site/status/usage.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/map.h"
#include "base/memory.h"
#include "queries/query.h"
#include "site/status/labels.h"

enum { MOST_VALUES = 20, MOST_GAUGES = 7 };

struct gauge {
    const char *column, *name, *help;
    bool from_hours; /* Prometheus wants seconds */
};

static const struct gauge
    runs = {"runs", "runs", "Recent runs", false},
    partial_runs = {"partial_runs", "partial_runs",
                    "Recent runs that did not end well, or lack a record", false},
    users = {"users", "users", "Users with a recent run", false},
    mpi_ratio = {"mpi_fraction", "mpi_ratio",
                 "The share of the core-seconds in MPI, where that is known", false},
    cores = {"core_hours", "core_seconds", "Core-seconds of the recent runs", true},
    in_mpi = {"mpi_core_hours", "mpi_core_seconds", "Core-seconds in MPI", true},
    in_function = {"core_hours", "core_seconds", "Core-seconds in MPI", true},
    waiting = {"wait_core_hours", "wait_core_seconds", "Core-seconds of waiting, as estimated",
               true},
    transfer = {"transfer_core_hours", "transfer_core_seconds",
                "Core-seconds of transfer, as estimated", true},
    gpus = {"gpu_hours", "gpu_seconds", "GPU-seconds that the recent runs held", true},
    gpus_in_mpi = {"mpi_gpu_hours", "mpi_gpu_seconds", "GPU-seconds held while in MPI", true},
    job_gpus = {"job_gpu_hours", "job_gpu_seconds",
                "GPU-seconds that the recent jobs held, profiled or not", true};

struct label {
    const char *name, *column;
    enum label_source source;
};

/* Each is one answer of a query. Its rows give mpicensus_usage_LABEL_GAUGE{LABEL="..."}, and the
 * first gauge decides which values of the label are kept. Without a label they are summed. */
struct family {
    struct label label;
    const char *query;
    struct query_options options;
    const struct gauge *gauges[MOST_GAUGES + 1];
};

/* Reading the runs' calls takes most of the time, and is done once for each grouping. So all that
 * need the calls go by application, even those that then add the applications up. */
static const struct family core_families[] = {
    {{0},
     "overview",
     {.view = "runs"},
     {&cores, &in_mpi, &runs, &partial_runs, &users, &mpi_ratio}},
    {{0}, "imbalance", {.by = "app"}, {&waiting, &transfer}},
    {{"cluster", "cluster", LABEL_FREE},
     "overview",
     {.view = "runs", .by = "cluster"},
     {&cores, &in_mpi, &runs}},
    {{"partition", "partition", LABEL_FREE},
     "overview",
     {.view = "runs", .by = "partition"},
     {&cores, &in_mpi, &runs}},
    {{"library", "library", LABEL_FREE},
     "overview",
     {.view = "runs", .by = "library"},
     {&cores, &in_mpi, &runs}},
    {{"app", "app", LABEL_APP}, "imbalance", {.by = "app"}, {&cores, &in_mpi, &waiting, &transfer}},
    {{"verdict", "verdict", LABEL_FIXED}, "verdicts", {0}, {&cores, &runs}},
    {{"thread_level", "level", LABEL_FIXED}, "threads", {0}, {&cores, &runs}},
    {{"function", "function", LABEL_FIXED}, "functions", {.by = "app"}, {&in_function}}};

static const struct family gpu_families[] = {
    {{0}, "overview", {.weight = "gpu-hours"}, {&gpus, &gpus_in_mpi, &job_gpus}},
    {{"app", "app", LABEL_APP},
     "overview",
     {.view = "runs", .by = "app", .weight = "gpu-hours"},
     {&gpus, &gpus_in_mpi}}};

struct series {
    const char *value; /* of the label */
    double sums[MOST_GAUGES];
};

void start_gauge(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP mpicensus_%s %s\n# TYPE mpicensus_%s gauge\n", name, help,
                           name);
}

/* As in SQL, a sum is unknown only if all its terms are. */
static void add_known(double *sum, double term)
{
    if (!isnan(term))
        *sum = isnan(*sum) ? term : *sum + term;
}

static struct series *series_of(struct map *all, const char *value)
{
    bool added;
    struct series *series = map_add(all, value, strlen(value), &added);
    if (added) {
        series->value = map_key_at(all, all->count - 1);
        for (size_t i = 0; i < MOST_GAUGES; i++)
            series->sums[i] = NAN;
    }
    return series;
}

static void sum_rows(const struct labels *labels, const struct family *family,
                     const struct table *table, struct map *all)
{
    const struct label *label = &family->label;
    for (size_t row = 0; row < table_rows(table); row++) {
        g_autofree char *value =
            label->name ? labels_value(labels, label->source, table_text(table, row, label->column))
                        : g_strdup("");
        struct series *series = series_of(all, value);
        for (size_t i = 0; family->gauges[i]; i++) {
            double scale = family->gauges[i]->from_hours ? SECONDS_PER_HOUR : 1;
            add_known(&series->sums[i],
                      scale * table_number(table, row, family->gauges[i]->column));
        }
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct series *a = left;
    const struct series *b = right;
    double first = fmax(a->sums[0], -1); /* -1 for NaN */
    double second = fmax(b->sums[0], -1);
    return first != second ? (first < second ? 1 : -1) : strcmp(a->value, b->value);
}

/* Fills an empty map with the largest series, and one for the rest. */
static void keep_largest(const struct map *all, struct map *kept)
{
    g_autofree struct series *sorted = g_new(struct series, all->count + 1);
    for (size_t i = 0; i < all->count; i++)
        sorted[i] = *(struct series *)map_value_at(all, i);
    qsort(sorted, all->count, sizeof *sorted, largest_first);
    for (size_t i = 0; i < all->count; i++) {
        struct series *series = series_of(kept, i < MOST_VALUES ? sorted[i].value : LABEL_OTHER);
        for (size_t gauge = 0; gauge < MOST_GAUGES; gauge++)
            add_known(&series->sums[gauge], sorted[i].sums[gauge]);
    }
}

static void add_label(GString *out, const char *label, const char *value)
{
    g_string_append_printf(out, "{%s=\"", label);
    for (; *value; value++)
        g_string_append_printf(out, "%s%c", strchr("\\\"", *value) ? "\\" : "", *value);
    g_string_append(out, "\"}");
}

static void add_gauge(GString *out, const struct family *family, size_t index,
                      const struct map *kept)
{
    const struct gauge *gauge = family->gauges[index];
    const char *label = family->label.name;
    g_autofree char *name = label ? g_strdup_printf("usage_%s_%s", label, gauge->name)
                                  : g_strdup_printf("usage_%s", gauge->name);
    g_autofree char *help = label ? g_strdup_printf("%s, by %s.", gauge->help, label)
                                  : g_strconcat(gauge->help, ".", NULL);
    bool started = false;
    for (size_t i = 0; i < kept->count; i++) {
        const struct series *series = map_value_at(kept, i);
        if (isnan(series->sums[index]))
            continue;
        if (!started)
            start_gauge(out, name, help);
        started = true;
        g_string_append_printf(out, "mpicensus_%s", name);
        if (label)
            add_label(out, label, series->value);
        g_string_append_printf(out, " %s\n", format_exact(series->sums[index]).text);
    }
}

static int add_family(GString *out, struct session *session, const struct labels *labels,
                      const struct family *family, struct error *err)
{
    AUTO_TABLE table = {0};
    struct map all = MAP_OF(struct series);
    struct map kept = MAP_OF(struct series);
    int result = query_run(session, family->query, &family->options, &table, err);
    if (result == 0)
        sum_rows(labels, family, &table, &all);
    keep_largest(&all, &kept);
    for (size_t i = 0; result == 0 && family->gauges[i]; i++)
        add_gauge(out, family, i, &kept);
    map_free(&all);
    map_free(&kept);
    return result;
}

/* No query has a row then, but a quiet period is known, and must not look like a failure. */
static void add_no_use(GString *out)
{
    struct map none = MAP_OF(struct series);
    struct series *series = series_of(&none, "");
    const struct family *totals = &core_families[0];
    for (size_t i = 0; totals->gauges[i]; i++) {
        series->sums[i] = totals->gauges[i] == &mpi_ratio ? NAN : 0;
        add_gauge(out, totals, i, &none);
    }
    map_free(&none);
}

static int add_core_use(GString *out, struct session *session, const struct labels *labels,
                        struct error *err)
{
    if (!session_facts(session).has_runs) {
        add_no_use(out);
        return 0;
    }
    int result = session_expect_many(session, err);
    for (size_t i = 0; i < G_N_ELEMENTS(core_families) && result == 0; i++)
        result = add_family(out, session, labels, &core_families[i], err);
    return result;
}

/* A session has one weight, so the GPUs need their own. */
static int add_gpu_use(GString *out, const struct config *config, struct filter filter,
                       const struct labels *labels, struct error *err)
{
    filter.gpu_hours = true;
    struct session *session = session_open(config, &filter, err);
    int result = session ? 0 : -1;
    for (size_t i = 0; i < G_N_ELEMENTS(gpu_families) && result == 0; i++)
        result = add_family(out, session, labels, &gpu_families[i], err);
    session_close(session);
    return result;
}

int usage_render(GString *out, struct session *session, const struct config *config,
                 const struct filter *filter, struct error *err)
{
    struct labels labels;
    bool failed = labels_read(&labels, session, err) < 0 ||
                  add_core_use(out, session, &labels, err) < 0 ||
                  add_gpu_use(out, config, *filter, &labels, err) < 0;
    labels_free(&labels);
    return failed ? -1 : 0;
}
