#include "cli/apps.h"

static const struct option_spec options[] = {OPTION_FORMAT, {0}};

static void fill(struct table *table, const struct apps *apps, char **operands)
{
    for (char **program = operands; *program; program++) {
        struct app_label label = apps_label(apps, *program, NULL);
        table_add_text(table, *program);
        table_add_text(table, label.app);
        table_add_text(table, label.field);
        table_add_text(table, label.pattern ? label.pattern->glob : NULL);
        add_pattern_source(table, label.pattern);
    }
}

static int run(struct invocation *call, struct error *err)
{
    static const char *const columns[] = {"program", "app", "field", "pattern", "source", NULL};
    return apps_print_table(call, columns, fill, err);
}

const struct command command_apps_try = {
    .name = "apps try",
    .summary = "show what the patterns make of a program",
    .operands = "PROGRAM...",
    .description = "Shows the application and the field that each executable, Python script or "
                   "module would get, and the pattern that decides it. It changes nothing.",
    .examples = "mpicensus apps try /opt/vasp/bin/vasp_std\n"
                "# Before a new file goes into use\n"
                "mpicensus apps try --patterns draft.csv train.py",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = {options, apps_options},
    .run = run,
};
