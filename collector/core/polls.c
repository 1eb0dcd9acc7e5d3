#include "collector/core/polls.h"

#include "collector/core/durations.h"

enum {
    LONGEST_STRIDE = 128,
    RECENT_SAMPLES = 128, /* the running sums are over about so many timed polls */
    RECENT_SCALE = RECENT_SAMPLES * RECENT_SAMPLES,
    SAMPLE_SHARE = 50,   /* no sample adds more than one part in so many of the run */
    OWN_CLOCK_READS = 3, /* a timed poll costs about so many more than it measures */
};

#define INTERVAL_NS (20 * MICROSECOND_NS) /* between two timed polls, on average */
#define LONGEST_GAP_NS SECOND_NS          /* a longer time between polls slows the pace no more */
#define HEAD_START_NS (100 * MILLISECOND_NS) /* the age that a run starts out with */

/* In ticks. */
static struct {
    uint64_t interval, longest_gap, head_start, own_cost;
    uint64_t edges; /* the most that wrappers take before the clock starts and after it stops */
} limits;

/* Every poll is timed while there are large transfers, and a long one then moves their data. */
static _Atomic int transfers;
static bool times_all;

void polls_prepare(struct rate rate, uint64_t reading_ticks, unsigned wrapper_count,
                   bool may_sample)
{
    limits.interval = rate_ticks(rate, INTERVAL_NS);
    limits.longest_gap = rate_ticks(rate, LONGEST_GAP_NS);
    limits.head_start = rate_ticks(rate, HEAD_START_NS);
    limits.own_cost = OWN_CLOCK_READS * reading_ticks;
    limits.edges = wrapper_count * reading_ticks;
    times_all = !may_sample;
    transfers = 0;
}

void polls_hold(struct thread *self)
{
    transfers++;
    self->polls.untimed -= self->polls.skip;
    self->polls.skip = self->polls.others = 0;
}

void polls_release(void)
{
    transfers--;
}

/* The time that the MPI fraction rests on so far. */
static uint64_t age_at(uint64_t now)
{
    const struct rank_stats *stats = meter.stats;
    uint64_t paused = stats ? pauses_until(&stats->head.pauses, now) : 0;
    return excess(now, meter.origin + paused) + limits.head_start;
}

/* A running sum is RECENT_SCALE times the mean, which keeps the fractions of a slow clock's tick.
 */
static void add_recent(uint64_t *sum, uint64_t value)
{
    *sum += value * RECENT_SAMPLES - *sum / RECENT_SAMPLES;
}

/* What a timed poll of so many ticks adds for others. `room` is the time since the last timed poll
 * that the thread was not seen to spend in MPI.
 *
 * Up to a usual length, it stands for the polls since then. If those leave no more time between
 * them than the wrapper's edges take, the thread has done nothing else, and they get just the room:
 * a poll may be quicker than the clock can show. What it takes beyond a usual length stands for
 * slow polls anywhere in the run. The collector's own time counts too, or a loop that does nothing
 * but poll would seem to spend half of its time outside MPI. */
static uint64_t estimate(struct polls *polls, uint64_t ticks, uint64_t room, uint64_t now)
{
    uint64_t own = lesser(limits.own_cost, room);
    uint64_t usual = lesser(ticks, 2 * polls->period + limits.own_cost);
    add_recent(&polls->recent_usual, usual);
    uint64_t quick = polls->untimed * usual;
    uint64_t with_edges = polls->recent_usual + limits.edges * RECENT_SCALE;
    if (polls->untimed * with_edges / RECENT_SCALE > room - own)
        quick = scaled(usual * RECENT_SCALE, room - own, polls->recent_usual);
    uint64_t slow = polls->others * (ticks - usual);
    return own + quick + (slow ? lesser(slow, age_at(now) / SAMPLE_SHARE) : 0);
}

static void add_time(struct thread *self, unsigned function, uint64_t ticks, uint64_t now)
{
    self->totals.rows[function].ticks += ticks;
    if (ticks < 4 * limits.interval && now < self->totals.step_end)
        self->totals.busy += ticks;
    else
        thread_add_busy(self, excess(now, ticks), now, ticks);
}

/* The number of polls to skip varies, so as not to beat against the program's loop. */
static void choose_next(struct polls *polls, uint64_t now)
{
    add_recent(&polls->recent_polls, polls->untimed + 1);
    add_recent(&polls->recent_ticks, lesser(excess(now, polls->last_end), limits.longest_gap));
    polls->period = polls->recent_ticks / polls->recent_polls + 1;
    bool is_held = times_all || atomic_load_explicit(&transfers, memory_order_relaxed) > 0;
    uint64_t stride = is_held ? 1 : limits.interval / polls->period;
    polls->others = (uint32_t)excess(lesser(stride, LONGEST_STRIDE), 1);
    polls->random = polls->random * UINT32_C(1664525) + UINT32_C(1013904223);
    polls->skip = polls->untimed = (uint64_t)polls->random * (2 * polls->others + 1) >> 32;
}

void polls_after_timed(struct thread *self, unsigned function, uint64_t start, uint64_t end)
{
    struct polls *polls = &self->polls;
    uint64_t room = excess(excess(end, polls->last_end), self->totals.busy - polls->busy);
    uint64_t pauses = atomic_load_explicit(&meter.pause_changes, memory_order_relaxed);
    if (polls->last_end && polls->pauses == pauses && function != ID_MUTED)
        add_time(self, function, estimate(polls, excess(end, start), room, end), end);
    if (excess(end, start) > limits.interval &&
        atomic_load_explicit(&transfers, memory_order_relaxed) > 0)
        durations_add(self, function, end - start, LARGE_TRANSFER_BYTES, 0, 0);
    choose_next(polls, end);
    polls->last_end = end;
    polls->busy = self->totals.busy;
    polls->pauses = pauses;
}
