/* The sentences under an answer, which say what it rests on and what it lacks. */
#pragma once

#include "queries/needs.h"

/* On job records, pruned runs and the production filter, and those that the view declares. */
int notes_on_query(struct needs *needs, struct table *table, struct error *err);

/* On an empty answer, unknown names in the filter, capped runs and synthetic data. */
int notes_on_filter(const struct needs *needs, struct table *table, struct error *err);
