#include "base/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

double clock_elapsed(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int clock_check_zone(const char *zone, struct error *err)
{
    if (strcmp(zone, "UTC") == 0)
        return 0;
    const char *folder = getenv("TZDIR");
    char *path = mem_printf("%s/%s", folder ? folder : "/usr/share/zoneinfo", zone);
    FILE *file = strstr(zone, "..") ? NULL : fopen(path, "re");
    free(path);
    char magic[5] = "";
    if (file) {
        if (!fgets(magic, sizeof magic, file))
            magic[0] = '\0';
        fclose(file);
    }
    if (strcmp(magic, "TZif") != 0)
        return error_set(err, "'%s' is not a time zone, such as UTC or America/Chicago", zone);
    return 0;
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
