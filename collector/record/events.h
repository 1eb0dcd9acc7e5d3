/* Has PAPI say what its events are in the kernel's terms. The counting is then done through
 * perf_event_open, and PAPI is shut down and unloaded, so that the program can load and use it. */
#pragma once

#include "collector/core/rank_stats.h"

#include <linux/perf_event.h>

enum { MOST_TERMS = 8, FORMULA_BYTES = 256 };

/* A PAPI event is made of the counts of one or more of the kernel's. */
struct event {
    char name[EVENT_NAME_BYTES];
    char formula[FORMULA_BYTES]; /* in PAPI's postfix form, such as "N0|N1|2|*|+|" */
    unsigned term_count;
    struct perf_event_attr terms[MOST_TERMS];
};

/* Fills `events`, which has room for MOST_EVENTS, with those of the listed names that this machine
 * has. Without a list, they are the default hardware events, or else software events. Returns how
 * many there are, which is 0 if PAPI is missing or the program has it. */
unsigned events_encode(struct event *events, const char *names);

/* False if the formula makes no sense. */
bool event_evaluate(const struct event *event, const uint64_t *counts, uint64_t *value);

/* A descriptor that counts one term in a thread (0 for the calling one), or -1. */
int event_open_term(const struct perf_event_attr *term, pid_t thread);

/* The name under which that release of PAPI installs its library. */
enum { PAPI_NAME_BYTES = sizeof "libpapi.so.255.255" };
void papi_library_name(char name[PAPI_NAME_BYTES], unsigned char major, unsigned char minor);
