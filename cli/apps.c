#include "cli/apps.h"

const struct option_spec apps_options[] = {
    {"patterns", "FILE", "apps.patterns", NULL}, {"projects", "FILE", "apps.projects", NULL}, {0}};

void add_pattern_source(struct table *table, const struct pattern *pattern)
{
    g_autofree char *source =
        pattern ? g_strdup_printf("%s:%d", pattern->file, pattern->line) : NULL;
    table_add_text(table, source);
}

int apps_print_table(const struct invocation *call, const char *const *columns, apps_filler *fill,
                     struct error *err)
{
    struct apps *apps = apps_load(call->config, err);
    if (!apps)
        return -1;
    AUTO_TABLE table = {0};
    for (; *columns; columns++)
        table_add_column(&table, *columns, UNIT_PLAIN);
    fill(&table, apps, call->operands);
    table_print(&table, table_format_named(config_text(call->config, "site.format")));
    apps_free(apps);
    return 0;
}
