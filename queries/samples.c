#include "queries/samples.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "queries/sql.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, VALUE_BITS = 64, GROUP_BITS = 32 };

/* Flips the sign bit, and all bits of a negative value, so that they sort as the values do. */
static inline size_t digit_of(const struct sample *sample, bool of_group, unsigned shift)
{
    uint64_t bits = sample->group;
    if (!of_group) {
        memcpy(&bits, &sample->value, sizeof bits);
        bits ^= sample->value < 0 ? UINT64_MAX : UINT64_C(1) << (VALUE_BITS - 1);
    }
    return bits >> shift & (DIGITS - 1);
}

/* One pass of a radix sort, which leaves the old array in `*spare`. */
static void sort_by_digit(struct samples *samples, struct sample **spare, bool of_group,
                          unsigned shift)
{
    size_t places[DIGITS] = {0};
    struct sample *from = samples->items;
    for (size_t i = 0; i < samples->count; i++)
        places[digit_of(&from[i], of_group, shift)]++;
    if (places[digit_of(from, of_group, shift)] == samples->count)
        return;
    for (size_t digit = 0, before = 0; digit < DIGITS; digit++) {
        size_t count = places[digit];
        places[digit] = before;
        before += count;
    }
    for (size_t i = 0; i < samples->count; i++)
        (*spare)[places[digit_of(&from[i], of_group, shift)]++] = from[i];
    samples->items = *spare;
    *spare = from;
}

static void sort(struct samples *samples, bool by_group)
{
    if (!samples->count)
        return;
    struct sample *spare = g_malloc0_n(samples->count, sizeof *spare);
    for (unsigned shift = 0; shift < VALUE_BITS; shift += DIGIT_BITS)
        sort_by_digit(samples, &spare, false, shift);
    for (unsigned shift = 0; by_group && shift < GROUP_BITS; shift += DIGIT_BITS)
        sort_by_digit(samples, &spare, true, shift);
    free(spare);
}

int samples_read(struct samples *samples, struct db *db, sqlite3_stmt *rows, struct groups *groups,
                 struct error *err)
{
    int key, values, hours, more;
    if ((key = sql_find_column(rows, groups ? "grp" : "population", err)) < 0 ||
        (values = sql_find_column(rows, "value", err)) < 0 ||
        (hours = sql_find_column(rows, "core_hours", err)) < 0)
        return -1;
    while ((more = db_step(db, rows, err)) > 0) {
        double value = db_column_number(rows, values);
        if (isnan(value)) {
            samples->unknown++;
            continue;
        }
        int64_t group = groups ? groups_index(groups, sqlite3_column_value(rows, key), err)
                               : (uint32_t)sqlite3_column_int(rows, key);
        if (group < 0)
            return -1;
        *MEM_APPEND(samples->items, samples->count) =
            (struct sample){value == 0 ? 0 : value, db_column_number(rows, hours), (uint32_t)group};
    }
    sort(samples, groups && groups->count > 1);
    return more;
}

void samples_free(struct samples *samples)
{
    free(samples->items);
    free(samples->source);
    *samples = (struct samples){0};
}

/* Values that differ only by rounding count as equal, so that 0.3 * 2 / 3 is at or above 0.2. */
static bool is_below(double value, double other)
{
    return value < other - fabs(other) * 4 * DBL_EPSILON;
}

/* Leaves each value's own weight in its `cdf`. */
static struct steps weigh(const struct selection *selection)
{
    struct steps steps = {.items = g_malloc0_n(selection->count + 1, sizeof *steps.items)};
    for (size_t i = 0; i < selection->count; i++) {
        const struct sample *sample = &selection->items[i];
        if ((sample->group & (selection->with | selection->without)) != selection->with)
            continue;
        double weight = selection->by_core_hours ? sample->core_hours : 1;
        steps.weightless += isnan(weight) != 0;
        steps.counted += !isnan(weight);
        if (!(weight > 0))
            continue;
        if (!steps.count || is_below(steps.items[steps.count - 1].value, sample->value))
            steps.items[steps.count++].value = sample->value;
        steps.items[steps.count - 1].cdf += weight;
    }
    return steps;
}

/* Each share is summed from its own end, so that a small tail keeps its digits. */
struct steps steps_of(const struct selection *selection)
{
    struct steps steps = weigh(selection);
    double below = 0, above = 0;
    for (size_t i = steps.count; i-- > 0;)
        steps.items[i].ccdf = above += steps.items[i].cdf;
    for (size_t i = 0; i < steps.count; i++)
        steps.items[i].cdf = below += steps.items[i].cdf;
    for (size_t i = 0; i < steps.count; i++) {
        steps.items[i].cdf /= below;
        steps.items[i].ccdf /= above;
    }
    return steps;
}

struct step steps_at(const struct steps *steps, double value)
{
    size_t next = 0;
    while (next < steps->count && is_below(steps->items[next].value, value))
        next++;
    if (next < steps->count && !is_below(value, steps->items[next].value))
        return (struct step){value, steps->items[next].cdf, steps->items[next].ccdf};
    return (struct step){value, next ? steps->items[next - 1].cdf : 0,
                         next < steps->count ? steps->items[next].ccdf : 0};
}

double steps_quantile(const struct steps *steps, double share)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].cdf >= share)
            return steps->items[i].value;
    return NAN;
}

double steps_distance(const struct steps *one, const struct steps *other)
{
    double distance = one->count && other->count ? 0 : NAN;
    double cdf = 0, other_cdf = 0;
    for (size_t i = 0, j = 0; i < one->count && j < other->count;) {
        double value = fmin(one->items[i].value, other->items[j].value);
        if (one->items[i].value == value)
            cdf = one->items[i++].cdf;
        if (other->items[j].value == value)
            other_cdf = other->items[j++].cdf;
        distance = fmax(distance, fabs(cdf - other_cdf));
    }
    return distance;
}
