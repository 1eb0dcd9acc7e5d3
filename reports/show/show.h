/* One run for its owner to read, or two side by side: on a terminal, or as a page. */
#pragma once

#include "advice/advice.h"
#include "advice/verdict.h"
#include "base/text.h"
#include "db/load_run.h"
#include "reports/show/sites.h"

struct analysis;

/* A run with the advice that it gives. */
struct shown {
    struct run *run;
    struct advice advice;
    const char *withheld;           /* why it gives none, or NULL */
    const struct analysis *trace;   /* or NULL */
    const char *navigation, *style; /* markup above its page, and a stylesheet; or NULL */
    struct named_sites sites;
    struct verdict verdict;
    const char *place, *sentence; /* the verdict's, in the run's pool; it may have no place */
};

/* Fills in the last four from the run. */
void show_find_verdict(struct shown *shown, const struct advice_limits *limits);

/* Fills in all. A run of `db`, which may be NULL, is replaced by its whole form from the archive.
 * Any other run is held against those of `history`. */
int show_prepare(struct shown *shown, const struct config *config, struct db *db, struct run **run,
                 const struct run_list *history, struct error *err);

struct show_style {
    bool everything; /* every function, size and finding, and not what fits on a screen */
    bool bold;       /* the terminal takes escape codes */
    size_t lines;    /* of the screen; what `out` holds already takes up some */
};

/* Each appends to `out`. */
void show_terminal(GString *out, const struct shown *shown, struct show_style style);
void show_terminal_comparison(GString *out, const struct shown *shown, const struct shown *against,
                              struct show_style style);

int show_page(GString *out, const struct shown *shown, struct error *err);
int show_page_comparison(GString *out, const struct shown *shown, const struct shown *against,
                         struct error *err);

/* One line of JSON. `against` may be NULL. */
void show_json(GString *out, const struct shown *shown, const struct shown *against);

/* A line for each run that one name stands for; of many, only for the latest. */
void show_list(GString *out, struct run *const *runs, size_t count, struct show_style style);
/* A line for each of a user's runs, with its job, verdict and state; or the same as JSON. */
void show_history(GString *out, struct run *const *runs, size_t count, struct show_style style);
void show_history_json(GString *out, struct run *const *runs, size_t count);

/* The index of the run with the most rank-seconds. */
size_t show_largest(struct run *const *runs, size_t count);
