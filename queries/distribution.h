/* The shapes of answer that SQL alone does not give. Each fills an empty table. */
#pragma once

#include "queries/request.h"
#include "queries/samples.h"

/* From samples that are sorted by their index in `groups`; `noun` is what they are samples of. */
void distribution_of_groups(struct table *table, const struct request *request,
                            const struct samples *samples, const struct groups *groups,
                            const char *noun);

/* From samples whose group is the bits of enum population. */
void distribution_of_jobs(struct table *table, const struct request *request,
                          const struct samples *samples, const char *noun);
void distribution_compare_jobs(struct table *table, const struct request *request,
                               const struct samples *samples);

/* From the columns `label`, `bin`, `messages`, `seconds` and `core_hours`, sorted by label. */
int distribution_of_sizes(struct table *table, const struct request *request, struct db *db,
                          sqlite3_stmt *rows, struct error *err);

/* Adds `value`, `cdf`, `ccdf`, and the group's column if there is one. */
void distribution_add_columns(struct table *table, const struct request *request);
