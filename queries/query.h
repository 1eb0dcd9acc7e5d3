/* Asks the census a question by name. docs/queries.md lists the queries.
 *
 *     struct session *session = session_open(config, &filter, err);
 *     struct table table = {0};
 *     query_run(session, "collectives", &(struct query_options){.by = "app"}, &table, err);
 */
#pragma once

#include "queries/request.h"
#include "queries/session.h"

/* Fills an empty table, which the caller frees even after a failure. `options` may be NULL. Where
 * nothing matches, the table has its columns, no rows and a note. */
int query_run(struct session *session, const char *name, const struct query_options *options,
              struct table *table, struct error *err);

/* The same for a request that is already read. */
int query_answer(struct session *session, const struct request *request, struct table *table,
                 struct error *err);
