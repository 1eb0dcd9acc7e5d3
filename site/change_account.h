/* Gives an existing site's files to another account, or another staff group. */
#pragma once

#include <sys/types.h>

#include "base/config.h"

struct site_owners {
    uid_t user;
    gid_t group, staff; /* of the spools, and of the data */
};

/* It touches only what `from` owns. The database comes last, so a second try completes a first. */
int site_change_account(const struct config *config, struct site_owners from, struct site_owners to,
                        struct error *err);
