/* The runs that a command line names, for `show` and `run`: from record files, from the database
 * or the user's own copies of the logs, and from the snapshots that are not loaded yet. */
#pragma once

#include "cli/command.h"
#include "ingest/find_runs.h"
#include "reports/show/show.h"

/* Start with {.config = config}. */
struct named_runs {
    const struct config *config;
    const char *cluster;     /* of a job that is named; NULL for any */
    const char *user;        /* whose runs are listed, or are "last"; NULL for the caller */
    struct run_list list;    /* the earliest first; from the database, without their extras */
    struct run_list history; /* the user's other runs, where there is no database */
    struct db *db;
    const struct analysis *trace; /* of the largest run, for its page; or NULL */
    bool as_json;
};

/* `names` is one run id, one job id, "last", or any number of record files and folders; it ends
 * with NULL. Finding no run is an error. */
int named_runs_find(struct named_runs *named, const char *const *names, struct error *err);

/* Prints the user's latest runs, or all with --all. */
int named_runs_list(struct named_runs *named, const struct invocation *call, struct error *err);

/* Prints the runs as the options --all and --html ask, or holds the largest against the largest of
 * `against`, which may be NULL. */
int named_runs_show(struct named_runs *named, struct named_runs *against,
                    const struct invocation *call, struct error *err);

/* The page of the largest run. */
int named_runs_write_page(struct named_runs *named, const char *path, struct error *err);

struct show_style named_runs_style(const struct invocation *call);

void named_runs_free(struct named_runs *named);

/* The options that named_runs_show() reads. */
extern const struct option_spec named_runs_options[];
