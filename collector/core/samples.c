#include "collector/core/samples.h"

#include "collector/core/ticks.h"

#include <stddef.h>

/* An empty place ranks above every key. */
static uint64_t order_of(const struct sample *sample)
{
    return sample->ranks ? sample->key : UINT64_MAX;
}

static struct sample *greatest(struct samples *samples)
{
    struct sample *found = &samples->kept[0];
    for (size_t i = 1; i < SAMPLES_KEPT; i++)
        if (order_of(&samples->kept[i]) > order_of(found))
            found = &samples->kept[i];
    return found;
}

uint64_t samples_add(struct samples *samples, struct sample sample)
{
    struct sample *place = greatest(samples);
    for (size_t i = 0; i < SAMPLES_KEPT; i++)
        if (order_of(&samples->kept[i]) == sample.key) {
            place = &samples->kept[i];
            sample.ranks += place->ranks;
            sample.ticks = lesser(sample.ticks, place->ticks);
        }
    if (sample.key <= order_of(place))
        *place = sample;
    return order_of(greatest(samples));
}
