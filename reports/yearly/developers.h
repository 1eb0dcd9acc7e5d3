/* What the report has for those who develop MPI libraries: the tuning profile, and what the replay
 * benchmark measured. */
#pragma once

#include "reports/yearly/answers.h"

/* Adds the answers tuning-transfer, tuning-bounds, tuning-eager and tuning-latency, and gives a new
 * object of the profile's totals. NULL on failure. */
json_t *developers_gather(struct answers *answers, const struct config *config, struct error *err);
