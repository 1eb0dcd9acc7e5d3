#include "cli/apps.h"

static const struct option_spec options[] = {OPTION_FORMAT, {0}};

static void add_patterns(struct table *table, const char *kind, const struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        table_add_text(table, kind);
        table_add_text(table, patterns->items[i].glob);
        table_add_text(table, patterns->items[i].app);
        table_add_text(table, patterns->items[i].field);
        add_pattern_source(table, &patterns->items[i]);
    }
}

static void fill(struct table *table, const struct apps *apps, char **operands)
{
    (void)operands;
    add_patterns(table, "program", apps_patterns(apps, PATTERNS_OF_APPS));
    add_patterns(table, "project", apps_patterns(apps, PATTERNS_OF_PROJECTS));
}

static int run(struct invocation *call, struct error *err)
{
    static const char *const columns[] = {"kind", "pattern", "app", "field", "source", NULL};
    return apps_print_table(call, columns, fill, err);
}

const struct command command_apps_list = {
    .name = "apps list",
    .summary = "list the patterns that name applications and fields",
    .description = "Lists the patterns in the order in which they are tried: the site's own, and "
                   "then the shipped ones. 'mpicensus query unidentified' shows the executables "
                   "that none of them names.",
    .examples = "mpicensus apps list",
    .options = {options, apps_options},
    .run = run,
};
