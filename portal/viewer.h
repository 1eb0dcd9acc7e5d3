/* Who is asking, and what they may see. No other file of the portal decides that, or opens the
 * database: every route gets its data here. */
#pragma once

#include "portal/visit.h"
#include "queries/query.h"
#include "reports/show/show.h"

/* Fills the visit's viewer, or refuses the visit. */
int viewer_identify(struct visit *visit, struct error *err);

/* A session on those runs of the filter that the viewer may see. */
struct session *viewer_open_session(struct visit *visit, struct filter filter, struct error *err);

bool viewer_may_ask(const struct visit *visit, const char *query);

/* The runs of a user or a job, either of which may be NULL, that ingest still holds. Only their
 * names and their start are of use. */
int viewer_list_unloaded(struct visit *visit, const char *user, const char *job,
                         struct run_list *list, struct error *err);

/* Another's run is refused just as one that does not exist is. */
int viewer_load_run(struct visit *visit, const char *id, struct shown *shown, struct error *err);
