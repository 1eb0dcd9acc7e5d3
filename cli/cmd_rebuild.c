#include <stdio.h>

#include "base/format.h"
#include "cli/command.h"
#include "ingest/rebuild.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"archive", "DIR", "ingest.archive", NULL},
    {"skip-damage", NULL, NULL, "Load what can still be read of a damaged archive."},
    {0},
};

static int run(struct invocation *call, struct error *err)
{
    struct rebuilt counts;
    if (rebuild_database(call->config, option_given(call, "skip-damage"), &counts, err) < 0)
        return -1;
    printf("Rebuilt the database with %s run%s and %s job%s.\n",
           format_count((double)counts.runs).text, counts.runs == 1 ? "" : "s",
           format_count((double)counts.jobs).text, counts.jobs == 1 ? "" : "s");
    return 0;
}

const struct command command_rebuild = {
    .name = "rebuild",
    .summary = "make the database again from the archive",
    .description =
        "Loads every run log and job record in the archive into a new database, with the same run "
        "ids, and puts it in the place of the old one when it is whole. Pruned detail comes back. "
        "The archive, the quarantine and the mail history are left alone.\n\n"
        "Stop the ingest daemon first. Queries keep working meanwhile.",
    .examples = "mpicensus rebuild\n"
                "# Make a database elsewhere, from a copy of the archive\n"
                "mpicensus rebuild --archive /backup/census.db.archive --db new.db",
    .options = {options},
    .run = run,
};
