#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "ingest/schedulers/values.h"
#include "tests/unit/unit.h"

typedef int parser(const char *text, int64_t *value, struct error *err);

START_TEST(counts_and_durations_take_the_schedulers_forms)
{
    static const struct {
        parser *parse;
        const char *text;
        int64_t value;
    } cases[] = {{value_count, "64", 64},
                 {value_count, "1.50K", 1536},
                 {value_count, "8.0", 8},
                 {value_count, "", JOB_UNKNOWN},
                 {value_duration, "90", 90},
                 {value_duration, "02:03.456", 123},
                 {value_duration, "100:00:01", 360001},
                 {value_duration, "2-12:00:00", 216000},
                 {value_duration, "Unknown", JOB_UNKNOWN}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct error err;
        int64_t value;
        ck_assert_int_eq(cases[i].parse(cases[i].text, &value, &err), 0);
        ck_assert_int_eq(value, cases[i].value);
    }
}
END_TEST

START_TEST(nonsense_is_refused)
{
    static const char *const texts[] = {"-1",
                                        "1,024",
                                        "1e3",
                                        "00:61:00",
                                        "1-02",
                                        "1:2:3:4",
                                        "99999999999999999999",
                                        "2026-03-14",
                                        "2026-13-01T00:00:00",
                                        "2026-03-14T24:00:00",
                                        "2026-03-14T10:30:00 CET"};
    struct calendar calendar = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        struct error err;
        struct moment moment;
        int64_t value;
        ck_assert_msg(value_count(texts[i], &value, &err) < 0, "%s", texts[i]);
        ck_assert_msg(value_duration(texts[i], &value, &err) < 0, "%s", texts[i]);
        ck_assert_msg(value_time(&calendar, texts[i], &moment, &err) < 0, "%s", texts[i]);
    }
}
END_TEST

/* Steps through a year, in zones whose clocks change at midnight and by half an hour too. */
START_TEST(a_local_time_reads_back_as_libc_wrote_it)
{
    static const char *const zones[] = {"Europe/Oslo", "America/Santiago", "Australia/Lord_Howe"};
    enum { START_OF_2025 = 1735689600, YEAR = 365 * 86400, STEP = 1777 };
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        struct error err;
        struct calendar calendar = {0};
        int wrong = 0;
        int ambiguous = 0;
        ck_assert_int_eq(clock_use_zone(zones[i], &err), 0);
        for (time_t time = START_OF_2025; time < START_OF_2025 + YEAR; time += STEP) {
            char text[sizeof "2025-01-01T00:00:00"];
            struct tm fields;
            struct moment moment;
            strftime(text, sizeof text, "%FT%T", localtime_r(&time, &fields));
            wrong += value_time(&calendar, text, &moment, &err) < 0 ||
                     (moment.early != time && moment.late != time);
            ambiguous += moment.early != moment.late;
        }
        ck_assert_int_eq(wrong, 0);
        ck_assert(ambiguous >= 2 && ambiguous <= 5);
    }
}
END_TEST

UNIT_SUITE(job_values, counts_and_durations_take_the_schedulers_forms, nonsense_is_refused,
           a_local_time_reads_back_as_libc_wrote_it)
