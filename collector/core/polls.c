#include "collector/core/polls.h"

enum {
    STREAK_BEFORE_SAMPLING = 256,
    SETBACK = 32,        /* what a find or a gap takes off the streak */
    SHORTEST_WINDOW = 8, /* polls; the length varies so as not to beat against the program's loop */
    WINDOW_CHOICE_BITS = 5,
    DOUBT_FACTOR = 200,  /* unexplained time stays below one part in so many */
    SPREAD_FACTOR = 400, /* and the standard error of sampling below one in so many */
    OWED_ERRORS = 4,     /* so many standard errors may wait for room, beyond MOST_OWED_NS */
    FRACTION_BITS = 4,   /* of the running means */
    MEAN_WEIGHT = 8,
    FIND_WEIGHT = 64,    /* finds are few and differ widely */
    OWN_CLOCK_READS = 3, /* a timed poll costs about so many more than it measures */
};

#define QUICK_NS (2 * MICROSECOND_NS)            /* polls further apart than this are all timed */
#define SURPRISE_NS (20 * MICROSECOND_NS)        /* more than an interrupt takes */
#define LONGEST_SAMPLE_NS (250 * MICROSECOND_NS) /* a longer poll stands only for itself */
#define LONGEST_DOUBT_NS (20 * MILLISECOND_NS)   /* longer than this is the program's own work */
#define MOST_FORGIVEN_NS (5 * MILLISECOND_NS)    /* unexplained time that can be saved up for */
#define HEAD_START_NS (100 * MILLISECOND_NS)     /* the age that a run starts out with */
#define MOST_OWED_NS (10 * MILLISECOND_NS)       /* estimated time that may wait for room */

/* In ticks. */
static struct {
    uint64_t quick, surprise, longest_sample, longest_doubt, most_forgiven, head_start, most_owed,
        own_cost;
} limits;

/* Sampling is off while this is above 0. */
static _Atomic int holds;

void polls_prepare(struct rate rate, uint64_t reading_ticks, bool may_sample)
{
    limits.own_cost = OWN_CLOCK_READS * reading_ticks;
    limits.quick = rate_ticks(rate, QUICK_NS);
    limits.surprise = rate_ticks(rate, SURPRISE_NS);
    limits.longest_sample = rate_ticks(rate, LONGEST_SAMPLE_NS);
    limits.longest_doubt = rate_ticks(rate, LONGEST_DOUBT_NS);
    limits.most_forgiven = rate_ticks(rate, MOST_FORGIVEN_NS);
    limits.head_start = rate_ticks(rate, HEAD_START_NS);
    limits.most_owed = rate_ticks(rate, MOST_OWED_NS);
    holds = !may_sample;
}

/* The next window takes up the rest of this one, so that every place in a series is as likely to
 * be timed, also the first few. */
static void cut_window(struct polls *polls)
{
    if (polls->state != WINDOW_OPEN)
        return;
    polls->rest = polls->skip;
    polls->granted -= polls->skip;
    polls->skip = 0;
    polls->state = WINDOW_CUT;
}

void polls_hold(struct thread *self)
{
    holds++;
    cut_window(&self->polls);
}

void polls_release(void)
{
    holds--;
}

/* The bounds on the error hold for the tally, whichever threads have added to it. */
void polls_hand_over(struct polls *polls)
{
    *polls = (struct polls){.finds = polls->finds,
                            .random = polls->random,
                            .find = polls->find,
                            .owed = polls->owed,
                            .doubt_until = polls->doubt_until,
                            .needed_age = polls->needed_age};
}

static void move_mean(uint64_t *mean, uint64_t ticks, uint64_t polls)
{
    *mean = *mean - *mean / MEAN_WEIGHT + (ticks << FRACTION_BITS) / MEAN_WEIGHT / polls;
}

static uint64_t times_mean(uint64_t polls, uint64_t mean)
{
    return polls * mean >> FRACTION_BITS;
}

/* The time from the last timed poll until `now` that the thread has not been seen to spend in MPI.
 */
static uint64_t room_until(const struct thread *self, uint64_t now, uint64_t busy)
{
    return excess(excess(now, self->polls.last_end), busy - self->polls.busy);
}

/* Credits as much of what is owed as there is room for. A slow sample stands for slow polls in
 * other windows too, so the rest is kept for later. */
static void pay(struct thread *self, unsigned function, uint64_t now, uint64_t room)
{
    struct polls *polls = &self->polls;
    uint64_t ticks = lesser(polls->owed, room);
    polls->owed = lesser(polls->owed - ticks,
                         limits.most_owed + OWED_ERRORS * polls->needed_age / SPREAD_FACTOR);
    if (polls->pauses != atomic_load_explicit(&meter.pause_changes, memory_order_relaxed) ||
        function == ID_MUTED)
        return; /* a pause has cut through the window */
    self->tally.rows[function].ticks += ticks;
    if (now < self->tally.step_end)
        self->tally.busy += ticks;
    else
        thread_add_busy(self, polls->last_end, now, ticks);
}

/* The errors are held to a part of this: the time that the MPI fraction rests on so far. */
static uint64_t age_at(uint64_t now)
{
    const struct ledger *ledger = meter.ledger;
    uint64_t paused = ledger ? pauses_until(&ledger->head.pauses, now) : 0;
    return excess(now, meter.origin + paused) + limits.head_start;
}

static void doubt(struct polls *polls, uint64_t now, uint64_t unexplained)
{
    uint64_t forgiven_from = excess(age_at(now), limits.most_forgiven * DOUBT_FACTOR);
    if (polls->doubt_until < forgiven_from)
        polls->doubt_until = forgiven_from;
    polls->doubt_until += lesser(unexplained, limits.longest_doubt) * DOUBT_FACTOR;
}

/* Whether a poll of so many ticks may stand for others: no one sample may sway the run. */
static bool may_stand_for(uint64_t untimed, uint64_t ticks, uint64_t now)
{
    return ticks <= limits.surprise ||
           (ticks <= limits.longest_sample && untimed * ticks * DOUBT_FACTOR <= age_at(now));
}

/* The stretch may have been a slow poll. The samples stand for those without bias, but each adds
 * `untimed` x its square to the variance. `needed_age` follows the root of that sum. */
static void add_variance(struct polls *polls, uint64_t untimed, uint64_t unexplained)
{
    if (unexplained <= limits.quick)
        return;
    uint64_t factored = unexplained * SPREAD_FACTOR;
    polls->needed_age +=
        scaled(untimed * factored, factored, 2 * polls->needed_age + limits.head_start);
}

/* Windows shrink as the variance nears what the run can bear. */
static uint32_t bearable(const struct polls *polls, uint64_t age, uint32_t untimed)
{
    uint64_t spare = 2 * excess(age, polls->needed_age);
    return spare >= age ? untimed : (uint32_t)(untimed * spare / age);
}

/* A timed poll stands for the untimed ones before it: its reading of the clock takes about as long
 * as the collector does over one of them. A burst of slow polls ends the sampling, so the windows
 * that it would have balanced never come. Returns whether the polls came in quick succession. */
static bool close_window(struct polls *polls, uint64_t now, uint64_t room, uint64_t ticks,
                         bool was_empty)
{
    uint64_t untimed = polls->granted;
    bool is_typical = was_empty && may_stand_for(untimed, ticks, now);
    polls->owed += is_typical ? untimed * ticks : times_mean(untimed, polls->mean);
    polls->granted = 0;
    uint64_t unexplained = excess(room, times_mean(untimed + 1, polls->period));
    bool is_in_burst = ticks > limits.quick && unexplained >= ticks / 2;
    if (may_stand_for(untimed, unexplained, now) && !is_in_burst)
        add_variance(polls, untimed, unexplained);
    else
        doubt(polls, now, unexplained);
    return room < (untimed + 1) * limits.quick;
}

static void open_window(struct polls *polls, uint64_t now)
{
    if (polls->streak < STREAK_BEFORE_SAMPLING ||
        atomic_load_explicit(&holds, memory_order_relaxed) > 0)
        return;
    uint64_t age = age_at(now);
    if (age < polls->doubt_until)
        return;
    polls->random = polls->random * UINT32_C(1664525) + UINT32_C(1013904223);
    uint32_t fresh = SHORTEST_WINDOW + (polls->random >> (32 - WINDOW_CHOICE_BITS));
    polls->skip = polls->granted =
        polls->state == WINDOW_CUT ? polls->rest : bearable(polls, age, fresh);
    polls->state = WINDOW_OPEN;
}

static void set_back(struct polls *polls)
{
    polls->streak = (uint32_t)excess(polls->streak, SETBACK);
}

/* A find that closes a window stands for those within windows. */
static void note_find(struct polls *polls, uint64_t ticks)
{
    polls->finds += polls->finds < FIND_WEIGHT;
    polls->find = (polls->find * (polls->finds - 1) + (ticks << FRACTION_BITS)) / polls->finds;
}

static void mark(struct thread *self, uint64_t now)
{
    self->polls.last_end = now;
    self->polls.busy = self->tally.busy;
    self->polls.pauses = atomic_load_explicit(&meter.pause_changes, memory_order_relaxed);
}

void polls_after_timed(struct thread *self, unsigned function, uint64_t start, uint64_t end,
                       bool was_empty)
{
    struct polls *polls = &self->polls;
    uint64_t ticks = excess(end, start), room = room_until(self, start, self->tally.busy - ticks);
    uint64_t polls_in_window = polls->granted + 1;
    bool is_quick = polls->granted ? close_window(polls, end, room, ticks, was_empty)
                                   : room + ticks < limits.quick;
    if (is_quick || polls_in_window > 1) {
        polls->owed += lesser(room, limits.own_cost);
        pay(self, function, end, room);
    }
    mark(self, end);
    if (polls->state == WINDOW_OPEN) {
        polls->state = WINDOW_CLOSED;
        if (!was_empty && ticks <= limits.surprise)
            note_find(polls, ticks);
    }
    if (!was_empty || !is_quick || function == ID_MUTED) {
        set_back(polls);
        return;
    }
    move_mean(&polls->mean, lesser(ticks, limits.quick), 1);
    move_mean(&polls->period, room + lesser(ticks, limits.quick), polls_in_window);
    polls->streak += polls->streak < STREAK_BEFORE_SAMPLING;
    open_window(polls, end);
}

/* The window's overrun is no measure of the find: the program may have worked just before it. */
void polls_after_untimed_find(struct thread *self, unsigned function, uint64_t now)
{
    struct polls *polls = &self->polls;
    cut_window(polls);
    uint64_t untimed = polls->granted, room = room_until(self, now, self->tally.busy);
    uint64_t overrun = excess(room, times_mean(untimed, polls->period));
    polls->owed += times_mean(excess(untimed, 1), polls->mean) + times_mean(1, polls->find);
    pay(self, function, now, room);
    if (overrun <= limits.surprise)
        add_variance(polls, untimed + polls->rest, overrun);
    else
        doubt(polls, now, overrun);
    mark(self, now);
    polls->granted = 0;
    set_back(polls);
}
