#include "base/bins.h"
#include "tests/unit/unit.h"

START_TEST(powers_of_two_stand_alone)
{
    ck_assert_int_eq(bin_low(bin_of(64)), 64);
    ck_assert_int_eq(bin_high(bin_of(64)), 64);
    ck_assert_int_eq(bin_low(bin_of(100)), 65);
    ck_assert_int_eq(bin_high(bin_of(100)), 127);
}
END_TEST

START_TEST(bins_cover_every_size_once)
{
    ck_assert_int_eq(bin_low(0), 0);
    for (unsigned bin = 0; bin < BIN_COUNT; bin++) {
        ck_assert_uint_eq(bin_of((uint64_t)bin_low(bin)), bin);
        ck_assert_uint_eq(bin_of((uint64_t)bin_high(bin)), bin);
    }
    ck_assert_int_eq(bin_high(BIN_COUNT - 1), INT64_MAX);
}
END_TEST

UNIT_SUITE(bins, powers_of_two_stand_alone, bins_cover_every_size_once)
