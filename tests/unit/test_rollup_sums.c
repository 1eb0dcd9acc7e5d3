#include <math.h>

#include "db/rollup_sums.h"
#include "tests/unit/unit.h"

enum { KEYS = 1000, WIDE_BITS = 127 };

/* Numbers of every length and both signs, in every measure, with some of them 0. */
static void fill(struct sums *sums)
{
    for (uint64_t key = 0; key < KEYS; key++) {
        wide number = ((wide)1 << key % (WIDE_BITS - 1)) + key % 3;
        sums_at(sums, key << 20)[key % SUM_MEASURES] = key % 2 ? number : -number;
    }
}

START_TEST(packing_keeps_every_number)
{
    struct sums sums = {0}, copy = {0};
    g_autoptr(GString) packed = g_string_new(NULL);
    fill(&sums);
    sums_pack(packed, &sums, 1);
    ck_assert(sums_unpack(&copy, 0, packed->str, packed->len));
    ck_assert_uint_eq(copy.count, KEYS);
    for (size_t i = 0; i < sums.count; i++)
        ck_assert_mem_eq(sums_at(&copy, sums.entries[i].key), sums.entries[i].measures,
                         sizeof sums.entries[i].measures);
    sums_free(&sums);
    sums_free(&copy);
}
END_TEST

START_TEST(taking_out_leaves_nothing)
{
    struct sums sums = {0};
    g_autoptr(GString) packed = g_string_new(NULL);
    fill(&sums);
    sums_pack(packed, &sums, -1);
    ck_assert(sums_unpack(&sums, 0, packed->str, packed->len));
    g_string_truncate(packed, 0);
    sums_pack(packed, &sums, 1);
    ck_assert_uint_eq(packed->len, 0);
    sums_free(&sums);
}
END_TEST

START_TEST(a_cut_entry_is_refused)
{
    struct sums sums = {0};
    g_autoptr(GString) packed = g_string_new(NULL);
    sums_at(&sums, 1000)[3] = (wide)1 << 100;
    sums_pack(packed, &sums, 1);
    for (size_t length = 1; length < packed->len; length++)
        ck_assert(!sums_unpack(&sums, 0, packed->str, length));
    g_string_truncate(packed, 0);
    text_repeat(packed, "\xff", 40);
    ck_assert(!sums_unpack(&sums, 0, packed->str, packed->len));
    sums_free(&sums);
}
END_TEST

START_TEST(real_numbers_round_and_do_not_overflow)
{
    ck_assert(wide_from(2.6) == 3);
    ck_assert(wide_from(NAN) == 0);
    ck_assert(wide_from(0x1p70) == (wide)1 << 70);
    ck_assert(wide_from(INFINITY) == (wide)1 << 96);
}
END_TEST

UNIT_SUITE(rollup_sums, packing_keeps_every_number, taking_out_leaves_nothing,
           a_cut_entry_is_refused, real_numbers_round_and_do_not_overflow)
