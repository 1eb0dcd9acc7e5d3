/* The lock that lets one ingest or rebuild at a time work on a database. It is on the file DB.lock,
 * and goes with its process. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Returns a descriptor, which holds the lock until it is closed. */
int lock_take(const char *db_path, struct error *err);

bool lock_is_held(const char *db_path);
