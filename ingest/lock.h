/* The lock that lets one ingest or rebuild at a time work on a database. It is on the file DB.lock,
 * and goes with its process. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Returns a descriptor, which holds the lock until it is closed. */
int lock_take(const char *db_path, struct error *err);

bool lock_is_held(const char *db_path);

/* The file also holds why the last ingest failed, and is empty if it did not. On a full disk the
 * text may be lost, but not the fact. `failure` may be NULL. */
void lock_set_failure(int lock, const char *failure);
/* NULL if there is none, and "" if its text was lost. The caller frees it. */
char *lock_failure(const char *db_path);
