#include "base/file.h"
#include "base/memory.h"
#include "cli/named_runs.h"
#include "reports/show/launch.h"

enum { FOLDER_MODE = 0777 };

static char *make_kept_spool(const char *folder, struct error *err)
{
    if (file_make_folders(folder, FOLDER_MODE, err) < 0)
        return NULL;
    if (launch_has_records(folder)) {
        error_usage(err, "%s holds records already: give --keep a new folder", folder);
        return NULL;
    }
    char *spool = realpath(folder, NULL);
    if (!spool)
        error_errno(err, "cannot use %s", folder);
    return spool;
}

static int read_records(struct named_runs *named, const char *spool, struct error *err)
{
    if (!launch_has_records(spool))
        return error_set(err,
                         "no MPI run was recorded; if there was one, AP_DEBUG_LEVEL=1 tells why");
    return named_runs_find(named, (const char *[]){spool, NULL}, err);
}

/* Open MPI refuses a launch that names variables both by -x and by a setting, so none is set. */
static void notice_missing_ranks(const struct run_list *list)
{
    const struct run *run = list->runs[show_largest(list->runs, list->count)];
    if (run->ranks_recorded < run->ranks)
        notice("some ranks left no record: all nodes must see this folder, and Open MPI's mpiexec "
               "needs -x LD_PRELOAD -x AP_SPOOL");
}

static int run(struct invocation *call, struct error *err)
{
    const char *kept = option_value(call, "keep");
    g_autofree char *spool = kept ? make_kept_spool(kept, err) : launch_make_spool(err);
    if (!spool)
        return -1;
    struct named_runs named = {.config = call->config};
    int exit_code = launch_collecting(call->operands, spool, err);
    bool recorded = exit_code >= 0 && read_records(&named, spool, err) == 0;
    if (!kept)
        launch_remove_spool(spool);
    /* A problem with the profile is printed, but the exit code stays the program's. */
    if (exit_code >= 0 && (!recorded || named_runs_show(&named, NULL, call, err) < 0))
        notice("%s", err->text);
    if (recorded)
        notice_missing_ranks(&named.list);
    named_runs_free(&named);
    return exit_code;
}

static const struct option_spec options[] = {
    {"keep", "DIR", NULL, "Keep the records in this folder, for 'mpicensus show'."}, {0}};

const struct command command_run = {
    .name = "run",
    .summary = "profile one launch and show it",
    .operands = "-- COMMAND...",
    .description =
        "Runs the command under the collector, and then shows the run as 'mpicensus show' does. It "
        "needs no set-up and stores nothing. The command keeps its input, its output and your own "
        "LD_PRELOAD, and its exit code is passed on.\n\n"
        "Across nodes, all must see the working directory, and the launcher must pass on "
        "LD_PRELOAD and AP_SPOOL. Open MPI's needs -x for each.",
    .examples = "mpicensus run -- mpiexec -n 4 ./app\n"
                "# Keep the records, to compare with later:\n"
                "mpicensus run --keep before --html before.html -- srun ./app",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .takes_command = true,
    .options = {named_runs_options, options},
    .run = run,
};
