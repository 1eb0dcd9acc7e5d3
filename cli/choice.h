/* The runs that a command line names, for `show` and `run`: from record files, from the database,
 * or from the user's own copies of the logs. */
#pragma once

#include "cli/command.h"
#include "ingest/logs.h"
#include "reports/show/show.h"

/* Start with {.config = config}. */
struct choice {
    const struct config *config;
    struct run_list list;    /* the earliest first; from the database, without their extras */
    struct run_list history; /* the user's other runs, where there is no database */
    struct db *db;
    int64_t *rows; /* of the runs in the database */
};

/* `names` is one run id or job id, or any number of record files and folders; it ends with NULL.
 * Finding no run is an error. */
int choice_find(struct choice *choice, const char *const *names, struct error *err);

/* Prints the runs as the options --all and --html ask, or holds the largest against the largest of
 * `against`, which may be NULL. */
int choice_show(struct choice *choice, struct choice *against, const struct invocation *call,
                struct error *err);

void choice_free(struct choice *choice);

/* The options that choice_show() reads. */
extern const struct option_spec choice_options[];
