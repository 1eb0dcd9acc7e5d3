#include <math.h>

#include "base/clock.h"
#include "base/parse.h"
#include "cli/command.h"
#include "site/forget/forget.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"archive", "DIR", "ingest.archive", NULL},
    {"user", "NAME", NULL, "All of this user's runs, jobs and mail until now."},
    {"run", "ID", NULL, "This run."},
    {"job", "ID", NULL, "This job, with all its attempts and runs."},
    {"cluster", "NAME", NULL, "The job's cluster, if several have that id."},
    {"before", "DATE", NULL, "All that started before this date or ISO time."},
    {"expired", NULL, NULL, "All that is older than the setting site.retention, if that is set."},
    {"yes", NULL, NULL, "Remove it. Without this, nothing changes."},
    {"skip-damage", NULL, NULL, "Erase damaged stretches of the archive, where it would stop."},
    {0}};

static int read_date(const char *text, struct removable *data, struct error *err)
{
    if (parse_time(text, &data->time, err) < 0)
        return error_in_option(err, "before");
    if (data->time <= 0 || (double)data->time > clock_now())
        return error_usage(err, "--before: '%s' is not between 1970 and now", text);
    return 0;
}

/* A bare number is seconds. If days were meant, that would remove nearly everything. */
static int read_retention(const struct config *config, struct removable *data, struct error *err)
{
    double seconds = config_number(config, "site.retention");
    if (seconds < SECONDS_PER_DAY)
        return error_set(err, "site.retention is under a day: give it a unit, as in 400d or 5y");
    data->time = isnan(seconds) ? 0 : (int64_t)fmax(1, clock_now() - seconds);
    return 0;
}

static int check_choice(const struct invocation *call, struct error *err)
{
    static const char *const choices[] = {"user", "run", "job", "before"};
    int given = option_given(call, "expired");
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        const char *value = option_value(call, choices[i]);
        if (value && (!*value || !g_utf8_validate(value, -1, NULL)))
            return error_usage(err, "--%s needs a value, in UTF-8", choices[i]);
        given += (value != NULL) + (option_value_at(call, choices[i], 1) != NULL);
    }
    if (given != 1)
        return error_usage(err, "forget needs one of --user, --run, --job, --before and --expired");
    if (option_given(call, "cluster") && !option_given(call, "job"))
        return error_usage(err, "--cluster goes only with --job");
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    struct removable data = {.run_id = option_value(call, "run"),
                             .user = option_value(call, "user"),
                             .job_id = option_value(call, "job"),
                             .cluster = option_value(call, "cluster")};
    const char *date = option_value(call, "before");
    bool expired = option_given(call, "expired");
    if (check_choice(call, err) < 0 || (date && read_date(date, &data, err) < 0) ||
        (expired && read_retention(call->config, &data, err) < 0))
        return -1;
    struct forget_request request = {expired && !data.time ? NULL : &data,
                                     option_given(call, "yes"), option_given(call, "skip-damage")};
    return forget_data(call->config, &request, err);
}

const struct command command_forget = {
    .name = "forget",
    .summary = "remove a user's, a run's, a job's or old data for good",
    .description =
        "Shows what would go, and with --yes removes it from the database, the archive, the users' "
        "copies and the mail history. Neither a rebuild nor a later sync brings it back. It then "
        "names the backups that still hold it.\n\n"
        "The daemon may keep running: it waits meanwhile. Each removal also does the earlier ones "
        "again, so it completes one that was cut off, and cleans a restored backup.",
    .examples = "# See what would go, and then remove it\n"
                "mpicensus forget --user user1\n"
                "mpicensus forget --user user1 --yes\n"
                "mpicensus forget --before 2022-01-01 --yes",
    .options = {options},
    .run = run,
};
