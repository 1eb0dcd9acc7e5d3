/* Numbers as people read them. Each returns its text by value, so that it can stand in a call:
 *     printf("%s", format_bytes(n).text);
 * NaN, which means unknown everywhere, gives "-". */
#pragma once

#include <stdint.h>

struct formatted {
    char text[64];
};

struct formatted format_count(double count);      /* 1,420; from 10^12 on, 1.42e+12 */
struct formatted format_number(double number);    /* three digits at least: 0.0123, 12.3, 1,234 */
struct formatted format_bytes(double bytes);      /* 256 B, 1.5 KiB */
struct formatted format_seconds(double seconds);  /* 120 ns, 1.5 ms, 12.3 s, 5.2 min, 3.1 h */
struct formatted format_percent(double fraction); /* 34.2%; never 0% or 100% unless it is */
struct formatted format_ratio(double ratio);      /* 0.79, rounded down, as 0.799 is under 0.8 */
struct formatted format_exact(double number);     /* for CSV and JSON: 15 digits, no grouping */
struct formatted format_size_bin(int64_t low);    /* 64 B, 65-127 B, 1-2 KiB */
struct formatted format_time(int64_t epoch);      /* 2026-03-14 10:30, in the site's zone */
struct formatted format_date(int64_t epoch);      /* 2026-03-14, in the site's zone */
