/* How a table becomes a plot: which columns give the marks. The keys `plot.*` of a query or of a
 * figure declare it. */
#pragma once

#include "queries/header.h"
#include "reports/plot/plot.h"

enum { MOST_SERIES = 7, MOST_KEYS = 4 };

struct plot_spec_series {
    const char *column; /* NULL ends the list; bars with none at all count the rows */
    const char *name;
};

struct plot_spec {
    enum plot_kind kind;
    const char *title;
    struct plot_axis x, y, shade; /* an axis of UNIT_PLAIN takes the unit of its column */
    /* The column of x, then that of a heat map's y; or those that make up the bars' labels. With no
     * key, each series is one bar. */
    const char *keys[MOST_KEYS];
    struct plot_spec_series series[MOST_SERIES];
    const char *split;  /* a column whose values each get a series, in place of the first */
    const char *rank;   /* of too many, those with most of this are kept; NULL counts their rows */
    const char *spread; /* the column of the first series' error bars */
    const char *panel;  /* a column whose values each get a plot, and name its x axis */
    size_t rows;        /* the most labels; 0 for the default */
};

/* From a column's name, perhaps followed by its name in the legend, which `line` keeps. */
struct plot_spec_series plot_spec_series_read(const char *line);

/* The section must have the key plot.kind, and keeps the text. */
struct plot_spec plot_spec_read(const struct section *section);

/* Fails if the spec needs a column that the table lacks, or names too few. */
int plot_spec_check(const struct plot_spec *spec, const struct table *table, struct error *err);

/* Adds the table's marks to `plot`, and gives it the spec's kind, title and axes. Returns how
 * many labels or series found no room. */
size_t plot_spec_apply(struct plot *plot, const struct plot_spec *spec, const struct table *table);
