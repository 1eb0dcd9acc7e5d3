#include "cli/command.h"
#include "site/init.h"

static int run(struct invocation *call, struct error *err)
{
    const struct site_plan plan = {.config = call->config,
                                   .config_path = invocation_config_path(call),
                                   .account = option_value(call, "account"),
                                   .staff = option_value(call, "staff"),
                                   .shards = option_given(call, "shards")};
    AUTO_TABLE done = {0};
    int result = site_init(&plan, &done, err);
    if (result == 0)
        table_add_note(&done, "Next, start 'mpicensus ingest' and run 'mpicensus doctor'.");
    if (table_rows(&done))
        table_print(&done, TABLE_TEXT);
    return result;
}

static const struct option_spec options[] = {
    {"name", "TEXT", "site.name", NULL},
    {"spool", "DIR", "ingest.spool", "A spool, which compute nodes must reach. May be repeated."},
    OPTION_DB,
    {"user-logs", "DIR", "ingest.user_logs",
     "Where each user finds their own recent logs. The default is the database's folder with "
     "-logs added."},
    {"account", "USER", NULL, "The daemon's account. The default is mpicensus."},
    {"staff", "GROUP", NULL, "Who may read the database. The default is the account's group."},
    {"shards", NULL, NULL, "Divide each spool into 256 folders, for a large site."},
    {0}};

const struct command command_init = {
    .name = "init",
    .summary = "create the configuration, the spool and the database",
    .description =
        "Sets a site up, with the right owners and modes: all users can write records and none can "
        "read another's, and only staff can read the database. It also names the spool in the "
        "collector's file.\n\n"
        "It turns nothing on. A folder that holds anything, and a configuration in which anything "
        "is set, are kept as they are, so it is safe to run again. With another --account or "
        "--staff, it gives them the site's files.",
    .examples = "mpicensus init --name 'Example Centre' --spool /shared/mpicensus/spool\n"
                "# A trial without root\n"
                "mpicensus init --config try/site.conf --spool try/spool --db try/data/census.db",
    .config_use = CONFIG_MAY_BE_MISSING,
    .options = {options},
    .run = run,
};
