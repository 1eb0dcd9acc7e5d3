#include "base/parse.h"
#include "cli/command.h"
#include "ingest/schedulers/sync.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"url", "URL", "jobs.url", NULL},
    {"token-file", "FILE", "jobs.token_file", NULL},
    {"user", "NAME", "jobs.user", NULL},
    {"ca-file", "FILE", "jobs.ca_file", NULL},
    {"clusters", "LIST", "jobs.clusters", NULL},
    {"from", "TIME", NULL,
     "Ask for the jobs since this date or ISO time, whatever the last sync had."},
    {0}};

static int run(struct invocation *call, struct error *err)
{
    const char *given = option_value(call, "from");
    int64_t from = JOB_UNKNOWN;
    if (given && parse_time(given, &from, err) < 0)
        return error_in_option(err, "from");
    if (given && from <= 0)
        return error_usage(err, "--from: '%s' is not after the start of 1970", given);
    return jobs_sync(call->config, from, err);
}

const struct command command_jobs_sync = {
    .name = "jobs sync",
    .summary = "fetch new job records from Slurm",
    .description =
        "Asks Slurm for the jobs since the last sync, and joins them to their runs. It asks "
        "slurmrestd if a URL is set, and otherwise runs sacct. Run it from a timer, as a user whom "
        "Slurm lets see all jobs.\n\n"
        "A failure that may pass is tried again after growing waits. A sync that fails loses "
        "nothing: the next one goes on from where it stopped, and 'mpicensus status' shows the "
        "error until then. The section [jobs] of the configuration has further settings.",
    .examples = "# With sacct\n"
                "mpicensus jobs sync\n"
                "# With slurmrestd, from the start of the year\n"
                "mpicensus jobs sync --url https://slurm.example.org:6820 --token-file "
                "/etc/mpicensus/slurm.token --from 2026-01-01",
    .options = {options},
    .run = run,
};
