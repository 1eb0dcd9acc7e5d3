/* One user's message: which findings it tells, its words, and what became of it. */
#pragma once

#include "reports/mail/mime.h"
#include "reports/mail/survey.h"

/* The history stores these by name. */
enum letter_state {
    LETTER_QUEUED, /* not sent yet, or to be tried again */
    LETTER_SENDING,
    LETTER_SENT,
    LETTER_REFUSED,
    LETTER_UNCERTAIN, /* it may have arrived, so it is not sent again */
    LETTER_DROPPED,
    LETTER_WRITTEN, /* to a file */
    LETTER_STATES
};

const char *letter_state_name(enum letter_state state);

/* A topic, as a letter takes it up. */
struct point {
    const struct rule *rule;
    char *app;
    double core_hours, share, mpi_fraction;
    int64_t newest_run; /* its start */
    /* NULL in a letter from the history. */
    const struct portfolio *portfolio;
    const struct topic *topic;
};

struct letter {
    char *user;
    char *address;                 /* NULL if the user has none */
    const struct account *account; /* NULL in a letter from the history */
    /* The most at stake first. Only the first `told` are in the message, but all cool down: else
     * the next run would mail the rest. */
    struct point *points;
    size_t point_count, told;
    double core_hours; /* of those told */
    struct wording wording;

    int64_t row; /* in the history, or 0 */
    enum letter_state state;
    char *trouble; /* NULL if there was none */
};

/* What keeps a rule from being told to a user again. */
struct cooling {
    bool active;        /* it was told within the cool-down */
    int64_t newest_run; /* the start of the last run that it was told of */
};

struct letter_policy {
    double min_core_hours;
    int64_t fixed_after;
};

enum letter_verdict {
    VERDICT_LETTER,
    VERDICT_NO_FINDING,
    VERDICT_TOO_SMALL,
    VERDICT_TOLD_ALREADY,
    VERDICT_OPTED_OUT,
    VERDICTS
};

/* Fills the points of `letter`, whose account is set. `cooling` has a place for each rule. */
enum letter_verdict letter_choose(struct letter *letter, const struct letter_policy *policy,
                                  const struct cooling cooling[RULE_COUNT]);

/* Whether the later runs of the application show that the user has dealt with it. */
bool letter_topic_is_fixed(const struct portfolio *portfolio, const struct topic *topic,
                           const struct letter_policy *policy);

/* Takes a copy of `trouble`, which may be NULL. */
void letter_set_state(struct letter *letter, enum letter_state state, const char *trouble);

void letter_free(struct letter *letter);

struct letters {
    struct letter *items;
    size_t count;
};

void letters_free(struct letters *letters);
