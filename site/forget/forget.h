/* `mpicensus forget`: takes data out of the archive, the users' copies, the mail history and the
 * database, in that order. The database says what is to go, so it comes last, and a removal that is
 * cut off can be done again. */
#pragma once

#include "ingest/archive/removals.h"

struct forget_request {
    /* As for removals_set(), but only a date has its time. NULL for none but the earlier removals,
     * which are always done again. */
    const struct removable *data;
    bool confirmed; /* or else it only says what would go */
    bool skip_damage;
};

/* Prints what it finds and does. */
int forget_data(const struct config *config, const struct forget_request *request,
                struct error *err);
