#include <stdio.h>

#include "base/format.h"
#include "cli/apps.h"
#include "ingest/apps/apps.h"

static const struct option_spec options[] = {OPTION_DB, {0}};

static int run(struct invocation *call, struct error *err)
{
    struct apps *apps = apps_load(call->config, err);
    struct db *db = apps ? db_open(config_text(call->config, "site.db"), DB_WRITE, err) : NULL;
    struct apps_census count;
    bool done = db && db_begin(db, err) == 0 && apps_refresh(apps, db, err) == 0 &&
                apps_count(db, &count, err) == 0 && db_commit(db, err) == 0;
    if (done)
        printf("The patterns name %s of the %s executables and scripts\n",
               format_count((double)count.identified).text, format_count((double)count.all).text);
    if (done && (option_given(call, "patterns") || option_given(call, "projects")))
        notice("the next ingest or job import labels by the configuration again: name the files "
               "there, under [apps], to keep these labels");
    db_close(db);
    apps_free(apps);
    return done ? 0 : -1;
}

const struct command command_apps_relabel = {
    .name = "apps relabel",
    .summary = "apply the patterns to all runs now",
    .description = "Gives all runs, however old, the application and the field that the present "
                   "patterns give them. No log is read. A running daemon does this by itself when "
                   "a file of patterns changes.",
    .examples = "mpicensus apps relabel",
    .options = {options, apps_options},
    .run = run,
};
