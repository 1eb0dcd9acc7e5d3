#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "cli/command.h"
#include "ingest/load/rebuild.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"archive", "DIR", "ingest.archive", NULL},
    {"skip-damage", NULL, NULL, "Load what can still be read of a damaged archive."},
    {0},
};

static void print_losses(const struct rebuilt *counts)
{
    if (counts->lost_runs)
        printf("Runs lost: %s, with %s core-hours, started from %s to %s.\n",
               format_count((double)counts->lost_runs).text,
               format_number(counts->lost_core_hours).text, format_time(counts->first_lost).text,
               format_time(counts->last_lost).text);
    if (counts->older_runs)
        printf("Runs that lost their latest records: %s.\n",
               format_count((double)counts->older_runs).text);
    if (counts->lost_jobs)
        printf("Jobs lost: %s. Import them again, unless their import was undone.\n",
               format_count((double)counts->lost_jobs).text);
    printf("The old database, which has them, is kept as %s\n", counts->kept);
}

static int run(struct invocation *call, struct error *err)
{
    struct rebuilt counts;
    int result = rebuild_database(call->config, option_given(call, "skip-damage"), &counts, err);
    if (result == 0)
        printf("Rebuilt the database with %s run%s and %s job%s.\n",
               format_count((double)counts.runs).text, counts.runs == 1 ? "" : "s",
               format_count((double)counts.jobs).text, counts.jobs == 1 ? "" : "s");
    if (result == 0 && counts.kept)
        print_losses(&counts);
    free(counts.kept);
    return result;
}

const struct command command_rebuild = {
    .name = "rebuild",
    .summary = "make the database again from the archive",
    .description =
        "Loads every run log and job record in the archive into a new database, with the same run "
        "ids, and puts it in the place of the old one when it is whole. Pruned detail comes back. "
        "The archive, the quarantine and the mail history are left alone. If the old database has "
        "more than the archive gives, it says what is lost and keeps a copy.\n\n"
        "Stop the ingest daemon first. Queries keep working meanwhile.",
    .examples = "mpicensus rebuild\n"
                "# Make a database elsewhere, from a copy of the archive\n"
                "mpicensus rebuild --archive /backup/census.db.archive --db new.db",
    .options = {options},
    .run = run,
};
