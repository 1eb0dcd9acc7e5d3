/* The options that choose runs, which the queries, the report and the tuning profile share. */
#pragma once

#include "cli/command.h"
#include "queries/filter.h"

/* One of a command's lists of options. */
extern const struct option_spec filter_options[];

/* Fills the whole of `filter`, whose names then point into the command line. */
int filters_read(const struct invocation *call, struct filter *filter, struct error *err);
