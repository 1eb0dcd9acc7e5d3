/* The feedback: one message for each user with something to gain, and a digest for staff. */
#pragma once

#include "base/config.h"
#include "base/text.h"

struct feedback_request {
    int64_t from, to;         /* the runs' starts, half-open */
    const char *const *users; /* only these get mail, unless the list is empty; it ends with NULL */
    const char *folder;       /* write files there; NULL to send */
    const char *redirect;     /* all goes to this address; or NULL */
};

/* Appends the digest's text to `digest`, even if some messages failed; that is an error too. The
 * history changes only when users get their mail, so neither a folder nor a trial touches it. */
int feedback_run(const struct config *config, const struct feedback_request *request,
                 GString *digest, struct error *err);

/* Checks the settings, lists and templates, and logs in to the mail server. It sends nothing. */
int feedback_check(const struct config *config, struct error *err);
