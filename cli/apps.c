#include "cli/apps.h"

#include "base/memory.h"

const struct option_spec apps_options[] = {
    {"patterns", "FILE", "apps.patterns", NULL}, {"projects", "FILE", "apps.projects", NULL}, {0}};

void add_pattern_source(struct table *table, const struct pattern *pattern)
{
    char *source = pattern ? mem_printf("%s:%d", pattern->file, pattern->line) : NULL;
    table_add_text(table, source);
    free(source);
}
