#include "model/run.h"

#include <string.h>

#include "base/memory.h"

const struct metric metrics[] = {
#define METRIC(kind, member, ...)                                                                  \
    {.type = METRIC_##kind, .offset = offsetof(struct run, member), __VA_ARGS__},
#include "model/metrics.def"
};

const size_t metric_count = G_N_ELEMENTS(metrics);

void run_set(struct run *run, const struct metric *metric, int64_t value)
{
    double number = value < 0 ? NAN : (double)value;
    if (metric_is_text(metric))
        METRIC_IN(run, metric, const char *) = NULL;
    else if (metric->type == METRIC_SECONDS)
        METRIC_IN(run, metric, double) = seconds_from_ns(number);
    else if (metric->type == METRIC_REAL)
        METRIC_IN(run, metric, double) = number;
    else
        METRIC_IN(run, metric, int64_t) = value;
}

struct run *run_new(void)
{
    struct run *run = g_new0(struct run, 1);
    for (size_t i = 0; i < metric_count; i++)
        run_set(run, &metrics[i], metrics[i].type == METRIC_BITS ? 0 : -1);
    return run;
}

void run_free(struct run *run)
{
    if (run)
        pool_free(&run->pool);
    free(run);
}

static int by_time(const void *left, const void *right)
{
    const struct run_call *a = left;
    const struct run_call *b = right;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

void run_sort_calls(struct run_call *calls, size_t count)
{
    if (count > 1)
        qsort(calls, count, sizeof *calls, by_time);
}

const char *thread_level_name(int64_t level)
{
    static const char *const names[] = {"single", "funneled", "serialized", "multiple"};
    return level >= THREAD_SINGLE && level <= THREAD_MULTIPLE ? names[level] : NULL;
}
