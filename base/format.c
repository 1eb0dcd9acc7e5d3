#include "base/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/bins.h"
#include "base/memory.h"

static const struct formatted unknown = {"-"};
static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", "ZiB"};

static PRINTF_LIKE(1) struct formatted print(const char *format, ...)
{
    struct formatted result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

struct formatted format_count(double count)
{
    if (isnan(count))
        return unknown;
    if (fabs(count) >= 1e12)
        return print("%.3g", count);
    struct formatted digits = print("%.0f", fabs(count));
    struct formatted result = {""};
    char *out = result.text;
    if (round(count) < 0)
        *out++ = '-';
    size_t length = strlen(digits.text);
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

struct formatted format_number(double number)
{
    if (isnan(number) || fabs(number) >= 99.95)
        return format_count(number);
    struct formatted rounded = print("%.3g", number);
    /* That has an exponent from 1e-5 down, which few people read at a glance. */
    if (!strchr(rounded.text, 'e') || fabs(number) < 1e-9)
        return rounded;
    struct formatted digits = print("%.12f", strtod(rounded.text, NULL));
    for (char *last = strchr(digits.text, '\0') - 1; *last == '0'; last--)
        *last = '\0';
    return digits;
}

struct formatted format_bytes(double bytes)
{
    if (isnan(bytes))
        return unknown;
    size_t unit = 0;
    for (; fabs(bytes) >= 1024 && unit + 1 < G_N_ELEMENTS(byte_units); unit++)
        bytes /= 1024;
    return print("%s %s", format_number(bytes).text, byte_units[unit]);
}

struct formatted format_seconds(double seconds)
{
    static const struct {
        double below, size;
        const char *name;
    } units[] = {{1e-6, 1e-9, "ns"}, {1e-3, 1e-6, "\xc2\xb5s"}, {1, 1e-3, "ms"},
                 {120, 1, "s"},      {7200, 60, "min"},         {INFINITY, 3600, "h"}};
    if (!isfinite(seconds))
        return unknown;
    if (seconds == 0)
        return print("0 s");
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && fabs(seconds) >= units[unit].below)
        unit++;
    return print("%s %s", format_number(seconds / units[unit].size).text, units[unit].name);
}

struct formatted format_percent(double fraction)
{
    if (isnan(fraction))
        return unknown;
    if (fraction > 0 && fraction < 0.0005)
        return print("<0.1%%");
    if (fraction < 1 && fraction >= 0.9995)
        return print(">99.9%%");
    if (fraction <= 0 && fraction > -0.0005) /* printf would keep the sign of a zero */
        return print(fraction == 0 ? "0%%" : "0.0%%");
    return print(fraction == 1 ? "%.0f%%" : "%.1f%%", 100 * fraction);
}

struct formatted format_ratio(double ratio)
{
    return isnan(ratio) ? unknown : print("%.2f", floor(100 * ratio + 1e-9) / 100);
}

struct formatted format_exact(double number)
{
    return isnan(number) ? unknown : print("%.15g", number);
}

struct formatted format_size_bin(int64_t low)
{
    int64_t high = bin_high(bin_of((uint64_t)low));
    if (low == high)
        return format_bytes((double)low);
    if (low < 1024)
        return print("%lld-%lld B", (long long)low, (long long)high);
    size_t unit = 0;
    for (; low >= 1024; unit++)
        low /= 1024;
    return print("%lld-%lld %s", (long long)low, 2 * (long long)low, byte_units[unit]);
}

static struct formatted local_time(int64_t epoch, bool with_clock)
{
    struct formatted result;
    struct tm fields;
    if (!localtime_r(&(time_t){epoch}, &fields))
        return unknown;
    strftime(result.text, sizeof result.text, with_clock ? "%F %R" : "%F", &fields);
    return result;
}

struct formatted format_time(int64_t epoch)
{
    return local_time(epoch, true);
}

struct formatted format_date(int64_t epoch)
{
    return local_time(epoch, false);
}
