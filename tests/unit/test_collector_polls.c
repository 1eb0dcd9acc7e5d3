/* The sampling of polls, on a made-up clock of one tick a nanosecond. */
#include "base/memory.h"
#include "collector/core/polls.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

enum { EMPTY_NS = 50, WORK_NS = 500, SLOW_NS = 10000, TASK_NS = 15000 };
enum { READING_NS = 10, EDGES_NS = 8 };

static struct thread thread;
static uint64_t now, inside_ns, timed_polls, reading_ns;
static unsigned seed;

static int between(int low, int high)
{
    return low + rand_r(&seed) % (high - low + 1);
}

/* What poll_start() and poll_stop() do. */
static void poll_for(uint64_t ns)
{
    now += ns;
    inside_ns += ns;
    if (thread.polls.skip) {
        thread.polls.skip--;
        return;
    }
    timed_polls++;
    thread.totals.busy += ns;
    polls_after_timed(&thread, ID_MPI_Test, now - ns, now);
}

static void in_vain(int count, uint64_t work_ns)
{
    for (uint64_t left = (uint64_t)count; left > 0;) {
        uint64_t skipped = lesser(thread.polls.skip, left - 1);
        thread.polls.skip -= (uint32_t)skipped;
        now += skipped * (EMPTY_NS + work_ns);
        inside_ns += skipped * EMPTY_NS;
        poll_for(EMPTY_NS);
        now += work_ns;
        left -= skipped + 1;
    }
}

static void slow_find_in_rhythm(void)
{
    in_vain(68, WORK_NS);
    poll_for(SLOW_NS);
}

static void long_series_then_short_one(void)
{
    in_vain(between(300, 350), WORK_NS);
    poll_for(EMPTY_NS);
    slow_find_in_rhythm();
}

static void large_transfer_among_small_ones(void)
{
    polls_hold(&thread);
    in_vain(between(100, 150), WORK_NS);
    poll_for(TASK_NS);
    polls_release();
    for (int i = 0; i < 10; i++) {
        in_vain(between(100, 150), WORK_NS);
        poll_for(EMPTY_NS);
    }
}

static void task_just_before_a_find(void)
{
    in_vain(299, WORK_NS);
    now += TASK_NS;
    poll_for(EMPTY_NS);
}

static void slow_empty_poll_just_before_a_find(void)
{
    in_vain(between(300, 400), WORK_NS);
    poll_for(SLOW_NS);
    poll_for(EMPTY_NS);
}

static void slow_empty_poll_in_rhythm(void)
{
    in_vain(95, WORK_NS);
    poll_for(SLOW_NS);
}

static void only_polls_with_uneven_finds(void)
{
    in_vain(between(200, 300), 0);
    poll_for(between(1, 10) == 1 ? 19000 : 1000);
}

static void slow_finds(void)
{
    in_vain(between(70, 170), WORK_NS);
    poll_for((uint64_t)between(15000, 25000));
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
        poll_for(ns);
    else
        now += ns;
}

static void rare_very_slow_polls(void)
{
    in_vain(between(1, 9000), WORK_NS);
    poll_for((uint64_t)between(20000, 240000));
}

static void frequent_very_slow_polls(void)
{
    in_vain(between(300, 900), WORK_NS);
    poll_for((uint64_t)between(20000, 240000));
}

static void only_polls_some_very_slow(void)
{
    in_vain(between(1, 40000), 0);
    poll_for((uint64_t)between(20000, 240000));
}

static void polls_of_a_millisecond(void)
{
    in_vain(between(1, 9000), WORK_NS);
    poll_for((uint64_t)between(300000, 1000000));
}

static void bursts_of_slow_polls(void)
{
    in_vain(between(500, 1500), WORK_NS);
    for (int i = 0; i < 40; i++) {
        poll_for(SLOW_NS / 2);
        now += WORK_NS;
    }
}

static void very_slow_first_find_then_quick_ones(void)
{
    in_vain(1000000, WORK_NS);
    while (thread.polls.skip)
        in_vain(1, WORK_NS);
    poll_for(190000);
    for (int i = 0; i < 3000; i++) {
        in_vain(between(70, 170), WORK_NS);
        poll_for(EMPTY_NS);
    }
}

static void very_slow_poll_amid_quick_ones(void)
{
    in_vain(between(300, 900), WORK_NS);
    poll_for((uint64_t)between(300000, 1000000));
    in_vain(300, WORK_NS);
}

static void very_slow_polls_between_pauses(void)
{
    very_slow_poll_amid_quick_ones();
    now += SECOND_NS;
    meter.stats->head.pauses.ticks += SECOND_NS;
    meter.pause_changes += 2;
}

/* Waiting by polling, and then computing. */
static void spins_and_work(void)
{
    in_vain(between(10000, 30000), 0);
    now += (uint64_t)between(500000, 1500000);
}

static void only_polls_of_two_lengths(void)
{
    in_vain(1, 0);
    poll_for(3 * (uint64_t)EMPTY_NS);
}

static void (*const PATTERNS[])(void) = {
    slow_find_in_rhythm,
    long_series_then_short_one,
    large_transfer_among_small_ones,
    task_just_before_a_find,
    slow_empty_poll_just_before_a_find,
    slow_empty_poll_in_rhythm,
    only_polls_with_uneven_finds,
    slow_finds,
    long_gaps,
    interruptions,
    rare_very_slow_polls,
    frequent_very_slow_polls,
    only_polls_some_very_slow,
    polls_of_a_millisecond,
    bursts_of_slow_polls,
    very_slow_first_find_then_quick_ones,
    very_slow_polls_between_pauses,
    spins_and_work,
    only_polls_of_two_lengths,
};

/* The error of one run, in points of its MPI fraction. */
static double error_of(void (*round)(void), uint64_t run_ns, unsigned run_seed)
{
    polls_prepare((struct rate){1, 1}, reading_ns, 1, true);
    thread = (struct thread){.totals.step_end = UINT64_MAX};
    inside_ns = timed_polls = 0;
    seed = thread.polls.random = run_seed;
    if (!meter.stats)
        meter.stats = rank_stats_map(-1, 0);
    uint64_t *paused_ns = &meter.stats->head.pauses.ticks;
    *paused_ns = 0;
    uint64_t start = meter.origin = now += SECOND_NS;
    while (now - *paused_ns < start + run_ns)
        round();
    return 100 * ((double)thread.totals.busy - (double)inside_ns) /
           (double)(now - *paused_ns - start);
}

START_TEST(a_run_of_half_a_minute_is_within_two_points)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++) {
        double points = error_of(PATTERNS[i], 30 * SECOND_NS, 1);
        ck_assert_msg(fabs(points) < 2, "pattern %zu errs by %+.2f points", i, points);
    }
}
END_TEST

START_TEST(so_is_a_short_one_whose_polls_are_all_quick)
{
    ck_assert_double_lt(fabs(error_of(task_just_before_a_find, SECOND_NS / 10, 1)), 2);
    ck_assert_double_lt(fabs(error_of(spins_and_work, SECOND_NS / 10, 1)), 2);
}
END_TEST

/* The wrapper's edges are outside the time that a timed poll measures. */
static void spin_with_edges(void)
{
    in_vain(1000, EDGES_NS);
    inside_ns += 1000 * (uint64_t)EDGES_NS;
}

static void polls_between_short_work(void)
{
    in_vain(1000, 3 * (uint64_t)READING_NS / 2);
}

START_TEST(the_edges_of_the_wrapper_are_mpi_time_but_short_work_is_not)
{
    reading_ns = READING_NS;
    double spin = error_of(spin_with_edges, SECOND_NS / 10, 1);
    double work = error_of(polls_between_short_work, SECOND_NS / 10, 1);
    reading_ns = 0;
    ck_assert_double_lt(fabs(spin), 2);
    ck_assert_double_lt(fabs(work), 2);
}
END_TEST

START_TEST(a_poll_is_timed_every_20_microseconds)
{
    error_of(long_series_then_short_one, SECOND_NS, 1);
    ck_assert_double_eq_tol((double)timed_polls, 50000, 5000);
}
END_TEST

START_TEST(every_poll_is_timed_during_a_large_transfer)
{
    error_of(spins_and_work, SECOND_NS / 10, 1);
    polls_hold(&thread);
    timed_polls = 0;
    in_vain(10000, 0);
    polls_release();
    ck_assert_uint_eq(timed_polls, 10000);
    in_vain(10000, 0);
    ck_assert_uint_lt(timed_polls, 10500);
}
END_TEST

START_TEST(one_interrupted_sample_adds_at_most_two_points)
{
    error_of(task_just_before_a_find, 4 * SECOND_NS, 1);
    in_vain((int)thread.polls.skip, WORK_NS);
    poll_for(SECOND_NS / 10);
    ck_assert_double_eq_tol((double)thread.totals.busy - (double)inside_ns, 0.02 * 4.2e9, 2e6);
}
END_TEST

UNIT_SUITE(collector_polls, a_run_of_half_a_minute_is_within_two_points,
           so_is_a_short_one_whose_polls_are_all_quick,
           the_edges_of_the_wrapper_are_mpi_time_but_short_work_is_not,
           a_poll_is_timed_every_20_microseconds, every_poll_is_timed_during_a_large_transfer,
           one_interrupted_sample_adds_at_most_two_points)
