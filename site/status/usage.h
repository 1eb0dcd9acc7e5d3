/* What the recent runs used, as Prometheus gauges. A label has a bounded number of values, which
 * site/status/labels.h keeps free of users' names. */
#pragma once

#include "queries/session.h"

/* Appends the gauges of the session's runs. What is unknown has no sample. `config` and `filter`
 * are those that the session was opened with. */
int usage_render(GString *out, struct session *session, const struct config *config,
                 const struct filter *filter, struct error *err);

/* Appends the two lines that go before a gauge's samples. `name` lacks the "mpicensus_". */
void start_gauge(GString *out, const char *name, const char *help);
