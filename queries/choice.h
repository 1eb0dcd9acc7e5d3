/* Turns a session's filter into the views `chosen_run` and `chosen_job`. */
#pragma once

#include "queries/session.h"

int choice_start(struct session *session, struct error *err);

/* Call it before reading `chosen_job`. With `judged`, the columns that come from a job's runs are
 * made ready too: production, joined_runs and partial_runs. */
int choice_prepare_jobs(struct session *session, bool judged, struct error *err);

/* Adds a remark for each name in the filter that the database does not have. */
int choice_check_names(struct session *session, struct error *err);
