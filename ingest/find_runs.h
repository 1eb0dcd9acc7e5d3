/* Whole runs, with their extras, from wherever their records are: files, the archive, or the
 * copies that the daemon keeps. A list gets them with the earliest first.
 *
 * Records know nothing of the scheduler's accounts, so `core_hours` are the run's own, except from
 * run_from_archive(). `app` and `identified` come from the patterns that the caller can read. */
#pragma once

#include "base/config.h"
#include "db/load_run.h"
#include "ingest/archive/unloaded.h"

/* Joins record files into runs, as ingest would. A folder stands for the records in it. `paths`
 * ends with NULL. A file that is no valid record is an error that names it. */
int runs_from_files(const struct config *config, const char *const *paths, struct run_list *list,
                    struct error *err);

/* Adds the runs that are still going or settling, from the latest snapshots that ingest has read.
 * One that the list has already is replaced if the snapshots say more. `id` is a run id, a job id,
 * or NULL for any. */
int runs_not_loaded(const struct config *config, struct unloaded_search where, const char *id,
                    struct run_list *list, struct error *err);

/* A run of the database, with its detail and extras from the archive, even if it was pruned.
 * Its app, project, partition and core-hours are the database's. */
struct run *run_from_archive(const struct config *config, const struct run *stored,
                             struct error *err);

/* The calling user's recent runs with this run id or job id, or all of them for NULL, from the
 * folder ingest.user_logs. Needs no database. Finding none is no error, nor is that setting's being
 * off. */
int runs_from_user_copies(const struct config *config, const char *id, struct run_list *list,
                          struct error *err);
