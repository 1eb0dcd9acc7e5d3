/* How a table becomes a plot: which columns give the marks. recipes.ini holds the built-in ones. */
#pragma once

#include "reports/outline.h"
#include "reports/plot/plot.h"

enum { MOST_SERIES = 7, MOST_KEYS = 4 };

struct recipe_series {
    const char *column; /* NULL ends the list; bars with none at all count the rows */
    const char *name;
};

struct recipe {
    enum plot_kind kind;
    const char *title;
    struct plot_axis x, y, shade; /* an axis of UNIT_PLAIN takes the unit of its column */
    /* The column of x, then that of a heat map's y; or those that make up the bars' labels. With no
     * key, each series is one bar. */
    const char *keys[MOST_KEYS];
    struct recipe_series series[MOST_SERIES];
    const char *split;  /* a column whose values each get a series, in place of the first */
    const char *rank;   /* of too many, those with most of this are kept; NULL counts their rows */
    const char *spread; /* the column of the first series' error bars */
    const char *panel;  /* a column whose values each get a plot, and name its x axis */
    size_t rows;        /* the most labels; 0 for the default */
};

/* The built-in recipes, by name. The caller releases them. */
json_t *recipes_load(void);

/* Sets what a section in the form of recipes.ini gives, and leaves the rest. The section keeps the
 * text. */
void recipe_read(struct recipe *recipe, const json_t *section);

/* Reads the recipe for a built-in query's table, or returns false if there is none. */
bool recipe_find(struct recipe *recipe, const json_t *recipes, const char *query,
                 const struct table *table);

/* Adds the table's marks to `plot`, and gives it the recipe's kind, title and axes. Returns how
 * many labels or series found no room. */
size_t recipe_apply(struct plot *plot, const struct recipe *recipe, const struct table *table);

/* NULL if there is none, or if `name` is NULL. */
const struct column *recipe_column(const struct table *table, const char *name);
