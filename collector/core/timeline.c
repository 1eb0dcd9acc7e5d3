#include "collector/core/timeline.h"

#include "collector/core/ticks.h"

#include <string.h>

/* With the most doublings, the steps reach 2^63 ticks. */
enum { FIRST_STEP_BITS = 16, MOST_DOUBLINGS = 41 };

uint64_t timeline_step_ticks(const struct timeline *timeline)
{
    return UINT64_C(1) << (FIRST_STEP_BITS + lesser(timeline->doublings, MOST_DOUBLINGS));
}

static void double_step(struct timeline *timeline)
{
    for (size_t i = 0; i < TIMELINE_STEPS / 2; i++)
        timeline->steps[i] = timeline->steps[2 * i] + timeline->steps[2 * i + 1];
    memset(timeline->steps + TIMELINE_STEPS / 2, 0, sizeof timeline->steps / 2);
    timeline->doublings++;
}

/* Doubles the step until the timeline reaches `time`. */
static void timeline_reach(struct timeline *timeline, uint64_t time)
{
    while (lesser(time, INT64_MAX) / timeline_step_ticks(timeline) >= TIMELINE_STEPS)
        double_step(timeline);
}

void timeline_add(struct timeline *timeline, uint64_t from, uint64_t to, uint64_t amount)
{
    to = lesser(to, INT64_MAX);
    from = lesser(from, to);
    timeline_reach(timeline, to);
    uint64_t width = timeline_step_ticks(timeline);
    for (uint64_t step = from / width; step < to / width; step++) {
        uint64_t boundary = (step + 1) * width;
        uint64_t share = scaled(amount, boundary - from, to - from);
        timeline->steps[step] += share;
        amount -= share;
        from = boundary;
    }
    timeline->steps[to / width] += amount;
}

void timeline_align(struct timeline *one, struct timeline *other)
{
    while (timeline_step_ticks(one) < timeline_step_ticks(other))
        double_step(one);
    while (timeline_step_ticks(other) < timeline_step_ticks(one))
        double_step(other);
}

void timeline_merge(struct timeline *sum, struct timeline *part)
{
    timeline_align(sum, part);
    for (size_t i = 0; i < TIMELINE_STEPS; i++)
        sum->steps[i] += part->steps[i];
}
