/* One GET from slurmrestd, with its token. TLS is always verified. No redirect is followed and no
 * proxy is used, so the token goes to the configured address and nowhere else. */
#pragma once

#include <stdio.h>

#include "ingest/schedulers/source.h"

/* Writes the body to `body` and returns the HTTP status, whatever it is. If there is none, it
 * fails, and `may_retry` says whether another try is worthwhile. */
int http_get(const struct job_source *source, const char *path, FILE *body, bool *may_retry,
             struct error *err);
