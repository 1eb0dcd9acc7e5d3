/* A set of ranks or CPUs, as ranges. Start with {0}, and free `at`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Both ends belong to it. */
struct range {
    int32_t first, last;
};

struct ranges {
    struct range *at;
    size_t count;
};

void ranges_add(struct ranges *set, const struct range *ranges, size_t count);

/* Sorts the ranges and joins those that touch. Returns how many numbers the set has. */
int64_t ranges_unite(struct ranges *set);
