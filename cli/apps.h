/* What the commands `apps` share. */
#pragma once

#include "cli/command.h"
#include "ingest/apps/apps.h"
#include "queries/table.h"

extern const struct option_spec apps_options[];

/* Adds a cell with the pattern's file and line. Takes NULL. */
void add_pattern_source(struct table *table, const struct pattern *pattern);

typedef void apps_filler(struct table *table, const struct apps *apps, char **operands);

/* Loads the patterns, and prints the table that `fill` makes of them. `columns` ends with NULL. */
int apps_print_table(const struct invocation *call, const char *const *columns, apps_filler *fill,
                     struct error *err);
