/* For the store's own files: the rows of what a run refers to, added where they are new. */
#pragma once

#include "db/store.h"

int store_function(struct store *store, const struct function *function, int64_t *id,
                   struct error *err);
int store_executable(struct store *store, const struct run *run, int64_t *id, struct error *err);
/* Gives 0 if the run names no library. */
int store_library(struct store *store, const struct run *run, int64_t *id, struct error *err);
