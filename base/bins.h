/* The bins of message and communicator sizes: 0, each power of two alone, and each range between
 * two powers. They are numbered from 0 without gaps: 0, 1, 2, 3, 4, 5-7, 8, 9-15, 16, ...
 * All inline and free of dependencies, because the collector's hot path uses them too. */
#pragma once

#include <stdint.h>

enum { BIN_COUNT = 126 };

/* `size` must be below 2^63. */
static inline unsigned bin_of(uint64_t size)
{
    if (size < 2)
        return (unsigned)size;
    return 2 * (63 - (unsigned)__builtin_clzll(size)) + ((size & (size - 1)) != 0);
}

static inline int64_t bin_low(unsigned bin)
{
    return bin < 2 ? bin : (INT64_C(1) << (bin / 2)) + bin % 2;
}

static inline int64_t bin_high(unsigned bin)
{
    return bin + 1 < BIN_COUNT ? bin_low(bin + 1) - 1 : INT64_MAX;
}
