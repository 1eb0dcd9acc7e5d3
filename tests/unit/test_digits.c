#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "queries/digits.h"
#include "tests/unit/unit.h"

static void compare(double number)
{
    g_autoptr(GString) out = g_string_new(NULL);
    digits_add(out, number);
    if (strcmp(out->str, format_exact(number).text) != 0)
        ck_abort_msg("%s for %.17g", out->str, number);
}

START_TEST(random_numbers_read_as_printf_has_them)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 100000; i++) {
        double number = pow(10, 24 * erand48(seed) - 7);
        compare(number);
        compare(round(number * 100) / 100);
    }
}
END_TEST

START_TEST(so_do_those_around_each_power_of_ten)
{
    for (int exponent = -6; exponent <= 17; exponent++) {
        double below = pow(10, exponent), above = below;
        for (int step = 0; step < 100; step++) {
            compare(below = nextafter(below, 0));
            compare(above = nextafter(above, INFINITY));
        }
        compare(pow(10, exponent));
    }
    compare(0);
    compare(-1.5);
}
END_TEST

UNIT_SUITE(digits, random_numbers_read_as_printf_has_them, so_do_those_around_each_power_of_ten)
