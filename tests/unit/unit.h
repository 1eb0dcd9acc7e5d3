/* Each tests/unit/test_NAME.c ends with UNIT_SUITE(NAME, test, test, ...). */
#pragma once

#include <check.h>

#define SUITE(name) Suite *suite_##name(void);
#include "suites.def"
#undef SUITE

Suite *unit_suite(const char *name, const TTest *const *tests);

#define UNIT_SUITE(name, ...)                                                                      \
    Suite *suite_##name(void)                                                                      \
    {                                                                                              \
        return unit_suite(#name, (const TTest *[]){__VA_ARGS__, NULL});                            \
    }
