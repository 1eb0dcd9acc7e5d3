/* A web page in one file, which runs no script and fetches nothing.
 *
 * All pages share reports/page.css, whose first comment shows the markup that it styles. */
#pragma once

#include "queries/table.h"
#include "reports/plot/plot.h"
#include "reports/template.h"

/* Appends the whole page. `body` is a built-in template, filled from `values`. `style` is a
 * built-in stylesheet to add to the shared one, or NULL. */
int page_render(GString *out, const char *title, const char *body, const char *style,
                const json_t *values, struct error *err);

/* New template values. A plot is drawn both for desks and for phones, unless it is `compact`. */
json_t *page_plot(const struct plot *plot);
/* The first `most_rows` rows, as people read them. */
json_t *page_table(const struct table *table, size_t most_rows);

/* Each gives an address from malloc, or NULL for none. `heading` may itself be NULL. */
struct page_links {
    const void *context;
    char *(*cell)(const void *context, size_t row, const char *column, const char *text);
    char *(*heading)(const void *context, const char *column);
};

json_t *page_linked_table(const struct table *table, size_t most_rows,
                          const struct page_links *links);

/* The same, but they free what they are given, and give null if it is empty. */
json_t *page_take_plot(struct plot *plot);
json_t *page_take_table(struct table *table, size_t most_rows);
