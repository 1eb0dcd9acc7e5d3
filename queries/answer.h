/* Runs a built-in question's SQL, and gives the answer its shape. */
#pragma once

#include "queries/request.h"

/* Fills an empty table with the rows, and with the notes that are the question's own. */
int answer_request(struct session *session, const struct request *request, struct table *table,
                   struct error *err);

/* Says what the production filter left out. */
void answer_note_production(struct table *table, const struct session *session, bool of_jobs);
