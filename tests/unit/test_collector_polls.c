/* Sampling empty polls, on a made-up clock of one tick a nanosecond. On a real one, every
 * interruption turns sampling off for a while, and would hide its errors. */
#include "collector/core/polls.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { EMPTY_NS = 50, WORK_NS = 500, SLOW_NS = 10000, TASK_NS = 15000, SEED = 1 };
#define RUN_NS (4 * SECOND_NS)

static struct thread thread;
static uint64_t now, inside_ns, polls, timed_polls;
static unsigned seed;

static int between(int low, int high)
{
    return low + rand_r(&seed) % (high - low + 1);
}

/* What poll_start() and poll_stop() do. */
static void poll_for(uint64_t ns, bool is_empty)
{
    now += ns;
    inside_ns += ns;
    polls++;
    if (thread.polls.skip) {
        thread.polls.skip--;
        if (!is_empty)
            polls_after_untimed_find(&thread, ID_MPI_Test, now);
        return;
    }
    timed_polls++;
    thread.tally.busy += ns;
    polls_after_timed(&thread, ID_MPI_Test, now - ns, now, is_empty);
}

static void in_vain(int count, uint64_t work_ns)
{
    for (int i = 0; i < count; i++) {
        poll_for(EMPTY_NS, true);
        now += work_ns;
    }
}

static void slow_find_just_after_sampling_resumes(void)
{
    in_vain(68, WORK_NS);
    poll_for(SLOW_NS, false);
}

static void long_series_then_short_one(void)
{
    in_vain(between(300, 350), WORK_NS);
    poll_for(EMPTY_NS, false);
    slow_find_just_after_sampling_resumes();
}

static void large_transfer_among_small_ones(void)
{
    polls_hold(&thread);
    in_vain(between(100, 150), WORK_NS);
    poll_for(TASK_NS, false);
    polls_release();
    for (int i = 0; i < 10; i++) {
        in_vain(between(100, 150), WORK_NS);
        poll_for(EMPTY_NS, false);
    }
}

static void task_just_before_a_find(void)
{
    in_vain(299, WORK_NS);
    now += TASK_NS;
    poll_for(EMPTY_NS, false);
}

static void slow_empty_poll_just_before_a_find(void)
{
    in_vain(between(300, 400), WORK_NS);
    poll_for(SLOW_NS, true);
    poll_for(EMPTY_NS, false);
}

static void slow_empty_poll_in_rhythm(void)
{
    in_vain(95, WORK_NS);
    poll_for(SLOW_NS, true);
}

static void only_polls_with_uneven_finds(void)
{
    in_vain(between(200, 300), 0);
    poll_for(between(1, 10) == 1 ? 19000 : 1000, false);
}

static void finds_too_slow_to_sample(void)
{
    in_vain(between(70, 170), WORK_NS);
    poll_for((uint64_t)between(15000, 25000), false);
}

static void long_gaps(void)
{
    in_vain(between(70, 170), WORK_NS);
    now += 100000;
}

static const struct pattern {
    void (*round)(void);
    unsigned least_untimed_percent;
} PATTERNS[] = {
    {slow_find_just_after_sampling_resumes, 5},
    {long_series_then_short_one, 50},
    {large_transfer_among_small_ones, 30},
    {task_just_before_a_find, 70},
    {slow_empty_poll_just_before_a_find, 70},
    {slow_empty_poll_in_rhythm, 70},
    {only_polls_with_uneven_finds, 60},
    {finds_too_slow_to_sample, 0},
    {long_gaps, 0},
};

START_TEST(sampling_errs_by_under_a_point)
{
    polls_prepare((struct rate){1, 1}, 0, true);
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++) {
        thread = (struct thread){.tally.step_end = UINT64_MAX};
        inside_ns = polls = timed_polls = 0;
        seed = SEED;
        uint64_t start = now += SECOND_NS;
        while (now < start + RUN_NS)
            PATTERNS[i].round();
        double points = 100 * ((double)thread.tally.busy - (double)inside_ns) / RUN_NS;
        ck_assert_msg(points > -1 && points < 1, "pattern %zu errs by %+.2f points", i, points);
        ck_assert_uint_ge(100 * (polls - timed_polls), polls * PATTERNS[i].least_untimed_percent);
    }
}
END_TEST

UNIT_SUITE(collector_polls, sampling_errs_by_under_a_point)
