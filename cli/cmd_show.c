#include "base/memory.h"
#include "cli/named_runs.h"

static int find_against(const struct invocation *call, struct named_runs *against,
                        struct error *err)
{
    const char **names = g_malloc0_n(call->given_count + 1, sizeof(char *));
    for (size_t i = 0; i < call->given_count; i++)
        names[i] = option_value_at(call, "against", i);
    int result = named_runs_find(against, names, err);
    free(names);
    return result;
}

static int list(struct named_runs *named, const struct invocation *call, struct error *err)
{
    static const char *const of_one_run[] = {"against", "html", "cluster"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_one_run); i++)
        if (option_given(call, of_one_run[i]))
            return error_usage(err, "--%s needs a run or a job to show", of_one_run[i]);
    int result = named_runs_list(named, call, err);
    named_runs_free(named);
    return result;
}

static int run(struct invocation *call, struct error *err)
{
    struct named_runs named = {.config = call->config,
                               .cluster = option_value(call, "cluster"),
                               .user = option_value(call, "user")};
    struct named_runs against = named;
    bool compares = option_given(call, "against");
    const char *format = option_value(call, "format");
    named.as_json = g_strcmp0(format, "json") == 0;
    if (format && !named.as_json && g_strcmp0(format, "text") != 0)
        return error_set(err, "--format is text or json, and not '%s'", format);
    if (!call->operands[0])
        return list(&named, call, err);
    int result = named_runs_find(&named, (const char *const *)call->operands, err);
    if (result == 0 && compares)
        result = find_against(call, &against, err);
    if (result == 0)
        result = named_runs_show(&named, compares ? &against : NULL, call, err);
    named_runs_free(&named);
    named_runs_free(&against);
    return result;
}

static const struct option_spec options[] = {
    {"against", "RUN", NULL,
     "Compare with this run: an id, a folder of records, or a record. Repeat it for more records."},
    {"cluster", "NAME", NULL, "The job's cluster, if several have that id."},
    {"format", "FORMAT", NULL,
     "text, or json: an object on one line; with --all, one for each run."},
    {"user", "NAME", NULL, "For staff: whose runs to list, or whose is 'last'."},
    OPTION_DB,
    {0}};

const struct command command_show = {
    .name = "show",
    .summary = "show where one run's time went, and what to do about it",
    .operands = "[last|RUN_ID|JOB_ID|RECORD...]",
    .description =
        "Shows a run on one screen: what limits it; compute, waiting and transfer; the top "
        "functions and their call sites; message sizes; single ranks; and advice.\n\n"
        "With no name it lists your latest runs, and 'last' is the one that started last. A task "
        "of an array is 4711_3, and 4711 lists them all. A run that is still going is shown from "
        "its last snapshot.\n\n"
        "Staff find any run in the database. Other users find their own recent runs, where the "
        "site keeps copies for them. Record files, which AP_OUTPUT_LOCAL=1 leaves in the working "
        "directory, need neither; a folder stands for the records in it.",
    .examples = "mpicensus show\n"
                "mpicensus show last\n"
                "mpicensus show 4711\n"
                "# From record files, with a page of plots:\n"
                "mpicensus show *.mpicensus --html run.html\n"
                "# Did the change help?\n"
                "mpicensus show 4712 --against 4711",
    .most_operands = ANY_NUMBER,
    .options = {named_runs_options, options},
    .run = run,
};
