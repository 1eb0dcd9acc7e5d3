/* The MPI library's tuning variables that a record may hold. The environment carries secrets, so
 * nothing else of it is recorded. */
#pragma once

#include "collector/record/json.h"

/* Whether a variable's name is on the allow-list. */
bool tuning_allows(const char *name);

/* Keeps the allowed variables. Call once, before MPI starts: some libraries then set their own. */
void tuning_read_environment(void);

/* Whether a variable of this name was kept. */
bool tuning_has(const char *name);

/* Writes the kept variables as members of the open object. */
void tuning_describe_environment(struct json *json);
