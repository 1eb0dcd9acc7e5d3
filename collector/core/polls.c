#include "collector/core/polls.h"

enum {
    STREAK_BEFORE_SAMPLING = 256,
    SHORTEST_WINDOW = 8, /* polls; the length varies so as not to beat against the program's loop */
    WINDOW_CHOICE_BITS = 5,
    DOUBT_FACTOR = 200, /* unexplained time stays below one part in so many */
    FRACTION_BITS = 4,  /* of the running means */
    MEAN_WEIGHT = 8,
    CLOCK_READS = 16,
    CLOCK_TRIES = 4,
};

#define QUICK_NS (2 * MICROSECOND_NS)          /* polls further apart than this are all timed */
#define SURPRISE_NS (50 * MICROSECOND_NS)      /* more than an interrupt takes */
#define LONGEST_DOUBT_NS (20 * MILLISECOND_NS) /* longer than this is the program's own work */
#define FORGIVEN_NS MILLISECOND_NS             /* unexplained time that a thread starts out with */

/* In ticks. While `quick` is 0, nothing is sampled. */
static struct {
    uint64_t quick, surprise, longest_doubt, forgiven;
    uint64_t clock_read; /* in fixed point */
} limits;

static _Atomic int large_transfers;

/* What a timed poll measures beyond the poll itself: one reading of the clock. */
static uint64_t cost_of_clock(void)
{
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < CLOCK_TRIES; attempt++) {
        uint64_t first = ticks_now(), last = first;
        for (int i = 0; i < CLOCK_READS; i++)
            last = ticks_now();
        least = lesser(least, excess(last, first));
    }
    return (least << FRACTION_BITS) / CLOCK_READS;
}

void polls_enable(struct rate rate)
{
    limits.clock_read = cost_of_clock();
    limits.surprise = rate_ticks(rate, SURPRISE_NS);
    limits.longest_doubt = rate_ticks(rate, LONGEST_DOUBT_NS);
    limits.forgiven = rate_ticks(rate, FORGIVEN_NS);
    limits.quick = rate_ticks(rate, QUICK_NS);
}

void polls_hold(struct thread *self)
{
    large_transfers++;
    self->polls.granted -= self->polls.skip;
    self->polls.skip = 0;
}

void polls_release(void)
{
    large_transfers--;
}

static void move_mean(uint64_t *mean, uint64_t value)
{
    *mean = *mean - *mean / MEAN_WEIGHT + value / MEAN_WEIGHT;
}

/* The ticks of so many polls, if a timed one takes `each`, which is in fixed point. */
static uint64_t untimed_ticks(uint64_t polls, uint64_t each)
{
    return polls * excess(each, limits.clock_read) >> FRACTION_BITS;
}

/* The time from the last timed poll until `now` that the thread has not been seen to spend in MPI.
 */
static uint64_t unseen_until(const struct thread *self, uint64_t now, uint64_t busy)
{
    return excess(excess(now, self->polls.last_end), busy - self->polls.busy);
}

static void credit(struct thread *self, unsigned function, uint64_t now, uint64_t ticks)
{
    if (self->polls.pauses != meter.pause_changes)
        return; /* a pause has cut through the window */
    self->tally.rows[function].ticks += ticks;
    if (now < self->tally.step_end)
        self->tally.busy += ticks;
    else
        thread_add_busy(self, self->polls.last_end, now, ticks);
}

static void doubt(struct polls *polls, uint64_t now, uint64_t unexplained)
{
    if (unexplained <= limits.surprise)
        return;
    uint64_t forgiven_from = excess(now, limits.forgiven * DOUBT_FACTOR);
    if (polls->doubt_until < forgiven_from)
        polls->doubt_until = forgiven_from;
    polls->doubt_until += lesser(unexplained, limits.longest_doubt) * DOUBT_FACTOR;
}

/* Credits the untimed polls before a timed one. Returns whether they came in quick succession. */
static bool close_window(struct thread *self, unsigned function, uint64_t start, uint64_t ticks,
                         bool is_typical)
{
    struct polls *polls = &self->polls;
    uint64_t room = unseen_until(self, start, self->tally.busy - ticks);
    /* An interrupted sample stands for interruptions in other windows too, so it can be paid late.
     */
    polls->owed += untimed_ticks(polls->granted, is_typical ? ticks << FRACTION_BITS : polls->mean);
    uint64_t paid = lesser(polls->owed, room);
    credit(self, function, start + ticks, paid);
    polls->owed = lesser(polls->owed - paid, limits.forgiven);

    uint64_t unexplained = excess(room, (polls->granted + 1) * limits.quick);
    doubt(polls, start, unexplained);
    if (!unexplained)
        polls->period = (room << FRACTION_BITS) / polls->granted;
    return !unexplained;
}

static void open_window(struct thread *self, uint64_t now)
{
    struct polls *polls = &self->polls;
    if (polls->streak < STREAK_BEFORE_SAMPLING || now < polls->doubt_until ||
        atomic_load_explicit(&large_transfers, memory_order_relaxed) > 0)
        return;
    polls->random = polls->random * UINT32_C(1664525) + UINT32_C(1013904223);
    polls->skip = polls->granted = SHORTEST_WINDOW + (polls->random >> (32 - WINDOW_CHOICE_BITS));
}

void polls_after_timed(struct thread *self, unsigned function, uint64_t start, uint64_t end,
                       bool was_empty)
{
    struct polls *polls = &self->polls;
    uint64_t ticks = end - start;
    bool is_quick = end - polls->last_end < limits.quick;
    if (polls->granted)
        is_quick = close_window(self, function, start, ticks, was_empty && ticks < limits.surprise);
    else if (is_quick)
        polls->period = (end - polls->last_end) << FRACTION_BITS;
    polls->granted = 0;
    polls->last_end = end;
    if (!was_empty || !is_quick || function == ID_MUTED) {
        polls->streak = 0;
        polls->owed = 0;
        return;
    }
    if (ticks < limits.quick)
        move_mean(&polls->mean, ticks << FRACTION_BITS);
    polls->streak += polls->streak < STREAK_BEFORE_SAMPLING;
    polls->busy = self->tally.busy;
    polls->pauses = atomic_load_explicit(&meter.pause_changes, memory_order_relaxed);
    open_window(self, end);
}

/* The poll that finds something takes longer than the others, so it gets the window's overrun. */
void polls_after_untimed_find(struct thread *self, unsigned function)
{
    struct polls *polls = &self->polls;
    uint64_t now = ticks_now(), untimed = polls->granted - polls->skip;
    uint64_t room = unseen_until(self, now, self->tally.busy);
    uint64_t overrun = excess(room, untimed * polls->period >> FRACTION_BITS);
    uint64_t estimate =
        untimed_ticks(untimed, polls->mean) + (overrun > limits.surprise ? 0 : overrun);
    credit(self, function, now, lesser(polls->owed + estimate, room));
    doubt(polls, now, overrun);
    polls->skip = polls->granted = polls->streak = 0;
    polls->owed = 0;
    polls->last_end = now;
}
