/* What staff are told of one run of the feedback. */
#pragma once

#include "reports/mail/templates.h"

struct digest {
    const struct survey *survey;
    const struct messages *messages;
    const struct message_policy *policy;
    int64_t decisions[DECISIONS]; /* how many users got each */
    int64_t held_back;            /* by the cap */
    bool is_trial;                /* nothing went to a user, and nothing is remembered */
};

/* A copy of `common` with the digest's own values added. */
json_t *digest_values(json_t *common, const struct digest *digest);
