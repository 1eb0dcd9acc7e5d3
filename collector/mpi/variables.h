/* The control variables that AP_MPIT=1 reads through MPI's tool interface. */
#pragma once

#include "collector/record/json.h"

/* Writes them as members of the open object. Call once MPI is up. */
void variables_describe(struct json *json);
