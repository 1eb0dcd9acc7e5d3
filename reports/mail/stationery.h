/* The templates of one kind of message, built in or the site's own, and the values for a letter's.
 */
#pragma once

#include "reports/mail/letter.h"
#include "reports/template.h"

struct stationery {
    struct compiled_template *subject, *text, *html;
    bool wraps; /* long lines of the plain text are broken; not so where it holds tables */
};

/* `kind` is "message" or "digest". Free it even if this fails. */
int stationery_load(struct stationery *stationery, const char *kind, const struct config *config,
                    struct error *err);
void stationery_free(struct stationery *stationery);

int stationery_fill(const struct stationery *stationery, const json_t *values,
                    struct wording *wording, struct error *err);

/* The values that all templates have: the site, the period and where to reply. */
json_t *stationery_common_values(const struct config *config, const struct survey *survey,
                                 const char *reply_to);

/* A copy of `common` with the letter's own values added. Of other users it holds one mean. */
json_t *stationery_letter_values(json_t *common, const struct survey *survey,
                                 const struct letter *letter);
