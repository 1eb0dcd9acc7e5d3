#include "base/memory.h"
#include "cli/choice.h"

static int find_against(const struct invocation *call, struct choice *against, struct error *err)
{
    const char **names = mem_alloc(call->given_count + 1, sizeof(char *));
    for (size_t i = 0; i < call->given_count; i++)
        names[i] = option_value_at(call, "against", i);
    int result = choice_find(against, names, err);
    free(names);
    return result;
}

static int run(struct invocation *call, struct error *err)
{
    struct choice choice = {.config = call->config};
    struct choice against = {.config = call->config};
    bool compares = option_given(call, "against");
    int result = choice_find(&choice, (const char *const *)call->operands, err);
    if (result == 0 && compares)
        result = find_against(call, &against, err);
    if (result == 0)
        result = choice_show(&choice, compares ? &against : NULL, call, err);
    choice_free(&choice);
    choice_free(&against);
    return result;
}

static const struct option_spec options[] = {
    {"against", "RUN", NULL,
     "Compare with this run: an id, a folder of records, or a record. Repeat it for more records."},
    OPTION_DB,
    {0}};

const struct command command_show = {
    .name = "show",
    .summary = "show where one run's time went, and what to do about it",
    .operands = "RUN_ID|JOB_ID|RECORD...",
    .description =
        "Shows a run on one screen: compute, transfer and waiting; the top functions; message "
        "sizes; single ranks; load balance; threads; counters; and advice.\n\n"
        "Staff find any run in the database. Other users find their own recent runs, where the "
        "site keeps copies for them. Record files, which AP_OUTPUT_LOCAL=1 leaves in the working "
        "directory, need neither; a folder stands for the records in it.",
    .examples = "mpicensus show 4711\n"
                "# From record files, with a page of plots:\n"
                "mpicensus show *.mpicensus --html run.html\n"
                "# Did the change help?\n"
                "mpicensus show 4712 --against 4711",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = {choice_options, options},
    .run = run,
};
