/* Lays out queries' answers as a page, with links, plots and a form of filters. */
#pragma once

#include "portal/visit.h"
#include "queries/request.h"
#include "reports/plot/plot.h"
#include "reports/template.h"

enum period { PERIOD_WEEK, PERIOD_MONTH, PERIOD_YEAR, PERIOD_ALL, PERIODS };

/* Those that each page offers. */
extern const struct period_choice {
    const char *from, *name;
} periods[PERIODS];

/* How one answer is shown. */
struct answer_style {
    const char *title;
    const char *address; /* of the query: "apps?from=7d"; NULL for a table that is no answer */
    bool has_table;
    bool is_whole;             /* it is the page's only one, and its headings sort it */
    const GPtrArray *clusters; /* from answer_clusters(), or NULL */
};

/* Each row's cluster, within which its job and its host have their names. It is empty if the table
 * has no such column. */
GPtrArray *answer_clusters(const struct table *table);

/* Gives a value for the list `answers` of answers_render(), and frees the plot, which may be empty.
 */
json_t *answer_values(struct visit *visit, struct answer_style style, struct plot *plot,
                      const struct table *table);

struct answers_page {
    const char *kind, *title;
    const char *lede;
    bool has_form;
    const char *own_filter;  /* that the form has no box for, or NULL */
    json_t *tiles, *answers; /* both are taken; `tiles` may be NULL */
    json_t *unloaded;        /* a list of {link, app, job, started}, which is taken; or NULL */
    const struct request *request; /* of a query's own page, or NULL */
};

int answers_render(struct visit *visit, struct answers_page page, struct error *err);
