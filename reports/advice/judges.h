/* The tests behind the rows of rules.c, and what they share. A test looks at the run's totals
 * first, and asks for calls and sizes only if those leave the answer open. An unknown number is
 * NaN, so each test is written to need a comparison that holds. */
#pragma once

#include "reports/advice/advice.h"

typedef bool judge(const struct subject *subject, struct finding *finding);

judge judge_serial, judge_imbalance;                                  /* balance.c */
judge judge_barriers, judge_tiny_allreduce, judge_large_allreduce;    /* collectives.c */
judge judge_small_alltoall, judge_large_bcast, judge_communicators;   /* collectives.c */
judge judge_small_sends, judge_blocking, judge_eager, judge_off_node; /* messages.c */
judge judge_polling;                                                  /* messages.c */
judge judge_thread_level, judge_idle_cores;                           /* setup.c */
judge judge_scaling, judge_regression;                                /* track.c */

/* The number of the run's calls, once they are there. */
static inline size_t subject_calls(const struct subject *subject)
{
    if (subject->source)
        subject->source->fetch_calls(subject->source);
    return subject->run->call_count;
}

/* The number of the call's sizes, once they are there. */
static inline size_t subject_sizes(const struct subject *subject, const struct run_call *call)
{
    if (subject->source)
        subject->source->fetch_sizes(subject->source, (size_t)(call - subject->run->calls));
    return call->size_count;
}

/* The share of the run by which the average rank computes less than the busiest. */
static inline double idle_share(const struct run *run)
{
    return run->communication_efficiency * (1 - run->load_balance);
}

/* Whether the waiting in some calls is for ranks that were busy elsewhere. It is the machine's
 * doing if it is brief, or if it is far more than all the time outside those calls could cause. */
static inline bool waits_for_late_ranks(const struct subject *subject, double calls, double seconds,
                                        double wait_seconds)
{
    static const double margin = 2;
    const struct run *run = subject->run;
    double explicable = (double)(run->ranks - 1) * (1 - run_share(run, seconds));
    return wait_seconds > subject->limits->jitter * calls &&
           run_share(run, wait_seconds) < margin * explicable;
}

/* For calls whose waiting is not measured: whether it could be most of their share, as when a
 * coordinator sits in a receive. */
static inline bool may_be_idling(const struct subject *subject, double share)
{
    return idle_share(subject->run) > subject->limits->waiting * share;
}

/* "1 call", "2,000 calls" */
struct formatted format_calls(double count);

/* Adds the next figure: the first is "{1}" in the rule's words. */
static inline void finding_cite(struct finding *finding, struct formatted (*format)(double),
                                double value)
{
    struct figure *figure = finding->figures;
    while (figure->format)
        figure++;
    *figure = (struct figure){value, format};
}
