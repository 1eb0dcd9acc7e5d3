/* What the commands `apps` share. */
#pragma once

#include "cli/command.h"
#include "ingest/apps_patterns.h"
#include "queries/table.h"

extern const struct option_spec apps_options[];

/* Adds a cell with the pattern's file and line. Takes NULL. */
void add_pattern_source(struct table *table, const struct pattern *pattern);
