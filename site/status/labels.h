/* Turns the names in the database into values of Prometheus labels. More people can read a site's
 * metrics than its census, so a name that may be a person's is replaced. */
#pragma once

#include "queries/session.h"

/* Stands for the values that are too small or too personal to be listed. */
#define LABEL_OTHER "(other)"

enum label_source {
    LABEL_FIXED, /* one of our own words */
    LABEL_APP,   /* a pattern's application, or else a file's name */
    LABEL_FREE   /* any text from a record or a scheduler */
};

struct labels {
    struct map users, identified_apps;
};

/* Free them even if this fails. */
int labels_read(struct labels *labels, struct session *session, struct error *err);
void labels_free(struct labels *labels);

/* One short line of UTF-8, not yet escaped, which the caller frees. `text` may be NULL. */
char *labels_value(const struct labels *labels, enum label_source source, const char *text);
