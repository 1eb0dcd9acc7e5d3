/* Writes the public views as CSV or JSON Lines, a row at a time, all from one moment. */
#pragma once

#include "base/config.h"
#include "queries/filter.h"

struct export_options {
    char *const *views; /* ends with NULL; none means all in a folder, and `runs` on stdout */
    const char *folder; /* gets VIEW.csv or VIEW.jsonl; NULL for stdout */
    bool json_lines;
    const char *salt_file;       /* NULL to keep the names */
    const struct filter *filter; /* only its period, clusters and users count */
};

int export_views(const struct config *config, const struct export_options *options,
                 struct error *err);
