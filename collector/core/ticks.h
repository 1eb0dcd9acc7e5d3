/* The collector's clock: the cycle counter of x86-64 or AArch64.
 * Ticks become time only when a record is written, by the rate seen between two moments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden")))

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)

int64_t clock_ns(clockid_t clock);

HOT uint64_t ticks_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

/* How long ticks_now() takes. */
uint64_t ticks_per_reading(void);

/* One instant on both clocks. */
struct moment {
    uint64_t ticks;
    int64_t ns;
};

struct moment moment_now(void);

/* So many ticks take so many nanoseconds. */
struct rate {
    uint64_t ticks, ns;
};

struct rate rate_between(struct moment earlier, struct moment later);

/* Both round down. A sum of ticks that has come out negative gives 0. */
uint64_t rate_ns(struct rate rate, uint64_t ticks);
uint64_t rate_ticks(struct rate rate, uint64_t ns);

/* value x numerator / denominator without overflow, and without floating point, whose flags and
 * traps are the program's. */
uint64_t scaled(uint64_t value, uint64_t numerator, uint64_t denominator);

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* a - b, or 0 if b is greater. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}
