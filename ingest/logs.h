/* Whole runs, with their extras, from wherever their records are: files, the archive, or the copies
 * that the daemon keeps for each user.
 *
 * Records know nothing of the scheduler's accounts or the site's patterns. So `app` is the file's
 * own name and `core_hours` are the run's own, except from logs_from_archive(). */
#pragma once

#include "base/config.h"
#include "db/run.h"

/* Start with {0}. Each function below adds to it, the earliest run first. */
struct run_list {
    struct run **runs;
    size_t count;
};

void run_list_free(struct run_list *list);

/* Joins record files into runs, as ingest would. A folder stands for the records in it. `paths`
 * ends with NULL. A file that is no valid record is an error that names it. */
int logs_from_files(const char *const *paths, struct run_list *list, struct error *err);

/* The run in this row of the table `run`, with its detail and extras from the archive, even if it
 * was pruned. Its app, project, partition and core-hours are the database's. */
struct run *logs_from_archive(const struct config *config, struct db *db, int64_t row,
                              struct error *err);

/* The calling user's recent runs with this run id or job id, or all of them for NULL, from the
 * folder ingest.user_logs. Needs no database. Finding none is no error, nor is that setting's being
 * off. */
int logs_from_user_copies(const struct config *config, const char *id, struct run_list *list,
                          struct error *err);

/* Whether the text has the form of a run id: "r" and 15 hexadecimal digits. No job id has. */
bool logs_is_run_id(const char *text);
