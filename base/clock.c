#include "base/clock.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

double clock_now(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

double clock_elapsed(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return clock_seconds(now);
}

int clock_check_zone(const char *zone, struct error *err)
{
    const char *folder = getenv("TZDIR");
    g_autofree char *path = g_build_filename(folder ? folder : "/usr/share/zoneinfo", zone, NULL);
    g_autofree char *bytes = NULL;
    if (strcmp(zone, "UTC") == 0 ||
        (!strstr(zone, "..") && g_file_get_contents(path, &bytes, NULL, NULL) &&
         g_str_has_prefix(bytes, "TZif")))
        return 0;
    return error_set(err, "'%s' is not a time zone, such as UTC or America/Chicago", zone);
}

int clock_use_zone(const char *zone, struct error *err)
{
    if (clock_check_zone(zone, err) < 0)
        return -1;
    if (setenv("TZ", zone, 1) < 0)
        return error_errno(err, "cannot set the time zone");
    tzset();
    return 0;
}

struct tm clock_local(int64_t epoch)
{
    struct tm fields = {0};
    localtime_r(&(time_t){epoch}, &fields);
    return fields;
}

int64_t clock_midnight(int year, int month, int day)
{
    struct tm fields = {
        .tm_year = year - TM_FIRST_YEAR, .tm_mon = month - 1, .tm_mday = day, .tm_isdst = -1};
    return mktime(&fields);
}
