/* Sampling empty polls, on a made-up clock of one tick a nanosecond. On a real one,
 * interruptions make for less sampling, and would hide its errors. */
#include "base/memory.h"
#include "collector/core/polls.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

enum { EMPTY_NS = 50, WORK_NS = 500, SLOW_NS = 10000, TASK_NS = 15000 };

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

/* A fiftieth of the time goes to the host of a virtual machine, in a poll or not. */
static void interruptions(void)
{
    in_vain(between(1, 9000), WORK_NS);
    uint64_t ns = (uint64_t)between(25000, 75000);
    if (between(1, EMPTY_NS + WORK_NS) <= EMPTY_NS)
        poll_for(ns, true);
    else
        now += ns;
}

static void rare_very_slow_polls(void)
{
    in_vain(between(1, 9000), WORK_NS);
    poll_for((uint64_t)between(20000, 240000), true);
}

static void frequent_very_slow_polls(void)
{
    in_vain(between(300, 900), WORK_NS);
    poll_for((uint64_t)between(20000, 240000), true);
}

/* There is no room for what a slow sample stands for, until the next slow poll. */
static void only_polls_some_very_slow(void)
{
    in_vain(between(1, 40000), 0);
    poll_for((uint64_t)between(20000, 240000), true);
}

static void polls_too_slow_to_sample(void)
{
    in_vain(between(1, 9000), WORK_NS);
    poll_for((uint64_t)between(300000, 1000000), true);
}

static void bursts_of_slow_polls(void)
{
    in_vain(between(500, 1500), WORK_NS);
    for (int i = 0; i < 40; i++) {
        poll_for(SLOW_NS / 2, true);
        now += WORK_NS;
    }
}

static void very_slow_first_find_then_quick_ones(void)
{
    in_vain(1000000, WORK_NS);
    while (thread.polls.skip || thread.polls.granted > 16)
        in_vain(1, WORK_NS);
    poll_for(190000, false);
    for (int i = 0; i < 3000; i++) {
        in_vain(between(70, 170), WORK_NS);
        poll_for(EMPTY_NS, false);
    }
}

static void very_slow_poll_amid_quick_ones(void)
{
    in_vain(between(300, 900), WORK_NS);
    poll_for((uint64_t)between(300000, 1000000), true);
    in_vain(300, WORK_NS);
}

static void very_slow_polls_between_pauses(void)
{
    very_slow_poll_amid_quick_ones();
    now += SECOND_NS;
    meter.ledger->head.pauses.ticks += SECOND_NS;
    meter.pause_changes += 2;
}

static void very_slow_polls_in_short_lived_threads(void)
{
    very_slow_poll_amid_quick_ones();
    polls_hand_over(&thread.polls);
}

static void one_slow_find_for_each_thread(void)
{
    in_vain(between(300, 500), WORK_NS);
    poll_for(TASK_NS, false);
    polls_hand_over(&thread.polls);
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
    {interruptions, 80},
    {rare_very_slow_polls, 40},
    {frequent_very_slow_polls, 0},
    {only_polls_some_very_slow, 40},
    {polls_too_slow_to_sample, 0},
    {bursts_of_slow_polls, 0},
    {very_slow_first_find_then_quick_ones, 50},
    {very_slow_polls_between_pauses, 0},
    {very_slow_polls_in_short_lived_threads, 0},
    {one_slow_find_for_each_thread, 10},
};

/* The error of one run, in points of its MPI fraction. */
static double error_of(const struct pattern *pattern, uint64_t run_ns, unsigned run_seed)
{
    polls_prepare((struct rate){1, 1}, 0, true);
    thread = (struct thread){.tally.step_end = UINT64_MAX};
    inside_ns = polls = timed_polls = 0;
    seed = thread.polls.random = run_seed;
    if (!meter.ledger)
        meter.ledger = ledger_map(-1, 0);
    uint64_t *paused_ns = &meter.ledger->head.pauses.ticks;
    *paused_ns = 0;
    uint64_t start = meter.origin = now += SECOND_NS;
    while (now - *paused_ns < start + run_ns)
        pattern->round();
    return 100 * ((double)thread.tally.busy - (double)inside_ns) /
           (double)(now - *paused_ns - start);
}

START_TEST(sampling_errs_by_under_a_point)
{
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        double points = error_of(&PATTERNS[i], 4 * SECOND_NS, 1);
        ck_assert_msg(points > -1 && points < 1, "pattern %zu errs by %+.2f points", i, points);
        ck_assert_uint_ge(100 * (polls - timed_polls), polls * PATTERNS[i].least_untimed_percent);
    }
}
END_TEST

START_TEST(so_does_its_root_mean_square_in_very_short_runs)
{
    enum { RUNS = 10 };
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        double squares = 0;
        for (unsigned run = 0; run < RUNS; run++)
            squares += pow(error_of(&PATTERNS[i], SECOND_NS / 4, run), 2);
        ck_assert_msg(squares < RUNS, "pattern %zu errs by %.2f points", i, sqrt(squares / RUNS));
    }
}
END_TEST

UNIT_SUITE(collector_polls, sampling_errs_by_under_a_point,
           so_does_its_root_mean_square_in_very_short_runs)
