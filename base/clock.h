/* Clocks, and the zone in which dates are read and shown. Zones come from libc: GLib 2.56 ignores
 * the rule for later years at the end of a zone's file. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/error.h"

enum {
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    MONTHS_PER_YEAR = 12,
    TM_FIRST_YEAR = 1900 /* from which tm_year counts */
};

static inline double clock_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* UTC epoch seconds. */
double clock_now(void);
/* Seconds from some fixed moment, for measuring durations. GLib's microseconds are too coarse. */
double clock_elapsed(void);

/* Fails unless the time zone database has the zone, because libc would quietly use UTC. */
int clock_check_zone(const char *zone, struct error *err);
/* Makes the zone, such as Europe/Oslo, the process's local one. */
int clock_use_zone(const char *zone, struct error *err);

/* The date and time of day in the local zone. */
struct tm clock_local(int64_t epoch);
/* The start of a local day. Months count from 1; a month or day past its range carries over. */
int64_t clock_midnight(int year, int month, int day);
