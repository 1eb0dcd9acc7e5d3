#include "db/rollup_sums.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

typedef unsigned __int128 unsigned_wide;

enum {
    FIRST_SLOTS = 64,
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
    VARINT_MOST_BYTES = 19,
    NARROW_BITS = 63, /* whole varint bytes that fit a machine word */
    WIDE_BITS = 128
};

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
/* Far above any real run, and far enough below 2^127 that no site has the runs to overflow. */
static const double LARGEST_MEASURE = 0x1p96;

static inline uint32_t *slot_of(const struct sums *sums, uint64_t key)
{
    size_t mask = sums->slot_count - 1;
    size_t at = (size_t)((key ^ key >> 32) * GOLDEN_RATIO >> 32) & mask;
    while (sums->slots[at] && sums->entries[sums->slots[at] - 1].key != key)
        at = (at + 1) & mask;
    return &sums->slots[at];
}

static void grow(struct sums *sums)
{
    sums->slot_count = sums->slot_count ? 2 * sums->slot_count : FIRST_SLOTS;
    sums->entries = g_realloc_n(sums->entries, sums->slot_count / 2, sizeof *sums->entries);
    free(sums->slots);
    sums->slots = g_malloc0_n(sums->slot_count, sizeof *sums->slots);
    for (size_t i = 0; i < sums->count; i++)
        *slot_of(sums, sums->entries[i].key) = (uint32_t)i + 1;
}

wide *sums_at(struct sums *sums, uint64_t key)
{
    if (2 * sums->count >= sums->slot_count)
        grow(sums);
    uint32_t *slot = slot_of(sums, key);
    if (!*slot) {
        sums->entries[sums->count++] = (struct sum){.key = key};
        *slot = (uint32_t)sums->count;
    }
    return sums->entries[*slot - 1].measures;
}

void sums_clear(struct sums *sums)
{
    if (sums->count)
        memset(sums->slots, 0, sums->slot_count * sizeof *sums->slots);
    sums->count = 0;
}

void sums_free(struct sums *sums)
{
    free(sums->entries);
    free(sums->slots);
    *sums = (struct sums){0};
}

wide wide_from(double number)
{
    if (fabs(number) < 0x1p62)
        return llrint(number);
    return isnan(number) ? 0 : (wide)copysign(fmin(fabs(number), LARGEST_MEASURE), number);
}

static inline unsigned char *put_varint(unsigned char *out, wide number)
{
    unsigned_wide bits = number < 0 ? ~((unsigned_wide)number << 1) : (unsigned_wide)number << 1;
    for (; bits > UINT64_MAX; bits >>= VARINT_BITS)
        *out++ = (unsigned char)bits | VARINT_MORE;
    uint64_t narrow = (uint64_t)bits;
    for (; narrow >= VARINT_MORE; narrow >>= VARINT_BITS)
        *out++ = (unsigned char)narrow | VARINT_MORE;
    *out++ = (unsigned char)narrow;
    return out;
}

static inline bool get_varint(const unsigned char **at, const unsigned char *end, wide *number)
{
    uint64_t narrow = 0;
    unsigned_wide upper = 0;
    const unsigned char *next = *at;
    for (unsigned shift = 0; next < end && shift < WIDE_BITS; shift += VARINT_BITS) {
        uint64_t digit = *next & (VARINT_MORE - 1);
        if (shift < NARROW_BITS)
            narrow |= digit << shift;
        else
            upper |= (unsigned_wide)digit << shift;
        if (*next++ < VARINT_MORE) {
            wide half = (wide)((upper | narrow) >> 1);
            *number = narrow & 1 ? ~half : half;
            *at = next;
            return true;
        }
    }
    return false;
}

void sums_pack(GString *out, const struct sums *sums, int sign)
{
    for (size_t entry = 0; entry < sums->count; entry++) {
        const struct sum *sum = &sums->entries[entry];
        unsigned mask = 0;
        for (unsigned i = 0; i < SUM_MEASURES; i++)
            mask |= (unsigned)(sum->measures[i] != 0) << i;
        if (!mask)
            continue;
        unsigned char bytes[(2 + SUM_MEASURES) * VARINT_MOST_BYTES];
        unsigned char *end = put_varint(put_varint(bytes, sum->key), mask);
        for (; mask; mask &= mask - 1) {
            wide measure = sum->measures[__builtin_ctz(mask)];
            end = put_varint(end, sign < 0 ? -measure : measure);
        }
        g_string_append_len(out, (const char *)bytes, end - bytes);
    }
}

bool sums_unpack(struct sums *sums, uint64_t key_base, const void *packed, size_t length)
{
    const unsigned char *at = packed;
    const unsigned char *end = length ? at + length : at;
    while (at < end) {
        wide key, mask, number;
        if (!get_varint(&at, end, &key) || !get_varint(&at, end, &mask) || mask >> SUM_MEASURES)
            return false;
        wide *measures = sums_at(sums, key_base + (uint64_t)key);
        for (unsigned present = (unsigned)mask; present; present &= present - 1) {
            if (!get_varint(&at, end, &number))
                return false;
            wide *measure = &measures[__builtin_ctz(present)];
            if (__builtin_add_overflow(*measure, number, measure))
                return false;
        }
    }
    return true;
}
