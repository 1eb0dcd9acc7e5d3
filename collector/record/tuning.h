/* The MPI library's tuning variables that a record may hold. The environment carries secrets, so
 * nothing else of it is recorded. */
#pragma once

#include "collector/record/json.h"

/* Whether a variable's name is on the allow-list. */
bool tuning_allows(const char *name);

/* Writes the allowed variables of the environment as members of the open object. */
void tuning_describe_environment(struct json *json);
