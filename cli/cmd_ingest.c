#include "cli/command.h"
#include "ingest/daemon/daemon.h"

static const struct option_spec options[] = {
    {"once", NULL, NULL, "Load what is there, and exit."},
    {"spool", "DIR", "ingest.spool", NULL},
    OPTION_DB,
    {"settle", "SECONDS", "ingest.settle", NULL},
    {"trust-user", NULL, "ingest.trust_user", NULL},
    {"cluster", "NAME", "ingest.cluster", NULL},
    {"poll", "SECONDS", "ingest.poll", NULL},
    {"archive", "DIR", "ingest.archive", NULL},
    {"quarantine", "DIR", "ingest.quarantine", NULL},
    {0},
};

static const struct config *reload(void *context, struct error *err)
{
    struct invocation *call = context;
    return invocation_configure(call, err) < 0 ? NULL : call->config;
}

static int run(struct invocation *call, struct error *err)
{
    if (option_given(call, "once"))
        return daemon_run_once(call->config, err);
    return daemon_run(call->config, reload, call, err);
}

const struct command command_ingest = {
    .name = "ingest",
    .summary = "load the collector's records into the database",
    .description =
        "Joins the records in the spools into runs, writes each run's log to the archive and its "
        "figures to the database, and then deletes the records. It makes the database if there is "
        "none. A bad record goes to the quarantine with its reason, and the others load.\n\n"
        "A run loads at once when all its ranks have reached the end of MPI. Any other loads as "
        "partial when it has settled, and a later record updates it.\n\n"
        "Without --once it keeps polling, in the foreground. SIGTERM stops it and SIGHUP reloads "
        "the configuration. It may be killed at any moment: nothing is lost or loaded twice.",
    .examples = "# Load a folder of records, unfinished runs too\n"
                "mpicensus ingest --once --settle 0 --spool records --db census.db\n"
                "# Run as the site's daemon\n"
                "mpicensus ingest",
    .options = {options},
    .run = run,
};
