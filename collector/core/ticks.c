#include "collector/core/ticks.h"

enum { MOMENT_TRIES = 4 };

int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

/* The clock is read between two ticks, and the closest pair wins, in case of an interruption. */
struct moment moment_now(void)
{
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < MOMENT_TRIES; i++) {
        uint64_t before = ticks_now();
        int64_t ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t width = excess(ticks_now(), before);
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2, ns};
        }
    }
    return best;
}

struct rate rate_between(struct moment earlier, struct moment later)
{
    if (later.ticks <= earlier.ticks || later.ns <= earlier.ns)
        return (struct rate){1, 1};
    return (struct rate){later.ticks - earlier.ticks, (uint64_t)(later.ns - earlier.ns)};
}

uint64_t rate_ns(struct rate rate, uint64_t ticks)
{
    return ticks > INT64_MAX ? 0 : scaled(ticks, rate.ns, rate.ticks);
}

uint64_t rate_ticks(struct rate rate, uint64_t ns)
{
    return scaled(ns, rate.ticks, rate.ns);
}

uint64_t scaled(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    unsigned __int128 result = denominator ? (unsigned __int128)value * numerator / denominator : 0;
    return result > INT64_MAX ? INT64_MAX : (uint64_t)result;
}

uint64_t ticks_per_reading(void)
{
    enum { READINGS = 16, TRIES = 4 };
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t first = ticks_now(), last = first;
        for (int i = 0; i < READINGS; i++)
            last = ticks_now();
        least = lesser(least, excess(last, first));
    }
    return least / READINGS;
}
