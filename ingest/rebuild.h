/* Makes the database again from the archive.
 *
 * The new one is built beside the old one, which queries can go on reading, and replaces it only
 * when it is whole. The archive is only read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/config.h"

struct rebuilt {
    int64_t runs, jobs;
};

/* With `skip_damage` it loads what can still be read of a damaged archive, and names the rest. */
int rebuild_database(const struct config *config, bool skip_damage, struct rebuilt *counts,
                     struct error *err);
