#include "base/clock.h"
#include "base/memory.h"
#include "base/parse.h"
#include "tests/unit/unit.h"

typedef int parser(const char *string, double *value, struct error *err);

START_TEST(quantities_take_their_units)
{
    static const struct {
        parser *parse;
        const char *text;
        double value;
    } cases[] = {{parse_number, ".5", 0.5},     {parse_fraction, "30%", 0.3},
                 {parse_seconds, "90", 90},     {parse_seconds, "2 H", 7200},
                 {parse_seconds, "7d", 604800}, {parse_bytes, "512KiB", 524288}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct error err;
        double value;
        ck_assert_int_eq(cases[i].parse(cases[i].text, &value, &err), 0);
        ck_assert_double_eq(value, cases[i].value);
    }
}
END_TEST

START_TEST(nonsense_is_refused)
{
    static const char *const texts[] = {"", "-1", "nan", "inf", "0x10", "1,5", "1e999", "3 eggs"};
    struct error err;
    double value;
    int64_t whole;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        ck_assert_int_eq(parse_seconds(texts[i], &value, &err), -1);
        ck_assert_int_eq(parse_integer(texts[i], &whole, &err), -1);
    }
    ck_assert_int_eq(parse_fraction("30", &value, &err), -1);
    ck_assert_int_eq(parse_integer("9223372036854775808", &whole, &err), -1);
}
END_TEST

static int64_t time_of(const char *text)
{
    struct error err;
    int64_t epoch;
    return parse_time(text, &epoch, &err) < 0 ? -1 : epoch;
}

START_TEST(times_are_in_the_sites_zone_unless_they_have_one)
{
    enum { MIDNIGHT_UTC = 1782864000, HOUR = 3600 };
    struct error err;
    ck_assert_int_eq(clock_use_zone("Europe/Oslo", &err), 0);
    ck_assert_int_eq(time_of("2026-07-01"), MIDNIGHT_UTC - 2 * HOUR);
    ck_assert_int_eq(time_of("2026-07-01T00:00:00Z"), MIDNIGHT_UTC);
    ck_assert_int_eq(time_of("2026-07-01 01:00+01:00"), MIDNIGHT_UTC);
    ck_assert_int_eq(clock_midnight(2026, 6, 31), MIDNIGHT_UTC - 2 * HOUR);
    ck_assert_int_eq(time_of("2026-02-30"), -1);
    ck_assert_int_eq(time_of("01/02/2026"), -1);
    ck_assert_int_eq(clock_use_zone("Europe/Olso", &err), -1);
}
END_TEST

UNIT_SUITE(parse, quantities_take_their_units, nonsense_is_refused,
           times_are_in_the_sites_zone_unless_they_have_one)
