#include <string.h>

#include "base/map.h"
#include "tests/unit/unit.h"

START_TEST(values_stay_put_and_in_order_as_it_grows)
{
    enum { KEYS = 1000 };
    struct map map = MAP_OF(int);
    int *places[KEYS];
    for (int key = 0; key < KEYS; key++) {
        bool added;
        places[key] = map_add(&map, &key, sizeof key, &added);
        ck_assert(added && *places[key] == 0);
    }
    for (int key = 0; key < KEYS; key++) {
        ck_assert_ptr_eq(map_find(&map, &key, sizeof key), places[key]);
        ck_assert_ptr_eq(map_value_at(&map, (size_t)key), places[key]);
        ck_assert_int_eq(*(const int *)map_key_at(&map, (size_t)key), key);
    }
    ck_assert_ptr_null(map_find(&map, "other", strlen("other")));
    map_free(&map);
    ck_assert_uint_eq(map.count, 0);
}
END_TEST

UNIT_SUITE(map, values_stay_put_and_in_order_as_it_grows)
