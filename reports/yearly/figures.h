/* Draws the figures of outline.txt from the answers. */
#pragma once

#include "reports/yearly/answers.h"

/* A new object with a member for each figure: null if it has nothing to show, and otherwise its
 * `drawing` with the title, and the `sources` that end its caption. NULL on failure. */
json_t *figures_values(struct answers *answers, struct error *err);
