#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/parse.h"
#include "cli/command.h"
#include "db/prune.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"older-than", "AGE", "prune.age",
     "Prune the runs that started longer ago, such as 90d or 2y."},
    {"before", "TIME", NULL, "Prune the runs that started before this date or ISO time."},
    {"dry-run", NULL, NULL, "Only count them."},
    {0}};

static int read_limit(const struct invocation *call, int64_t *before, struct error *err)
{
    const char *given = option_value(call, "before");
    if (given && option_given(call, "older-than"))
        return error_usage(err, "give either --older-than or --before");
    if (given)
        return parse_time(given, before, err) < 0 ? error_in_option(err, "before") : 0;
    double age = config_number(call->config, "prune.age");
    const char *written = config_text(call->config, "prune.age");
    /* A bare number would be read as seconds. If days were meant, that would prune nearly all
     * runs. */
    if (age > 0 && isdigit((unsigned char)written[strlen(written) - 1]))
        return error_usage(err, "the age '%s' needs a unit, such as %sd", written, written);
    *before = (int64_t)fmax(0, clock_now() - age);
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    bool is_dry = option_given(call, "dry-run");
    int64_t before = 0;
    int64_t runs = 0;
    if (read_limit(call, &before, err) < 0)
        return -1;
    struct store *store = store_open(config_text(call->config, "site.db"), DB_WRITE, err);
    if (!store)
        return -1;
    int result =
        is_dry ? prune_count(store->db, before, &runs, err) : prune_runs(store, before, &runs, err);
    store_close(store);
    if (result == 0)
        printf("%s the calls and sizes of %s run%s that started before %s\n",
               is_dry ? "Would drop" : "Dropped", format_count((double)runs).text,
               runs == 1 ? "" : "s", format_time(before).text);
    return result;
}

const struct command command_prune = {
    .name = "prune",
    .summary = "drop old runs' detail, and keep the totals",
    .description =
        "Removes old runs' rows from the views 'calls' and 'sizes', which are most of the "
        "database. The runs and the jobs stay, and so do the totals that queries and reports use. "
        "New runs reuse the room, so the file stops growing but does not shrink.\n\n"
        "The archive is left alone: 'show' still has a pruned run in full, and 'rebuild' brings "
        "the detail back. It works while the daemon runs.",
    .examples = "mpicensus prune --older-than 1y\n"
                "mpicensus prune --before 2025-01-01 --dry-run",
    .options = {options},
    .run = run,
};
