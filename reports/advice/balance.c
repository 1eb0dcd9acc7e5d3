/* Ranks that come late, so that the others wait in MPI through no fault of MPI's. */
#include <math.h>

#include "reports/advice/judges.h"

/* One rank is to blame if its lead explains this much of the imbalance. */
static const double serial_part = 0.8;
/* Of two ranks one always leads. It is alone only if the other does under a quarter as much. */
static const double lone_pair_balance = 0.625;

static const char waiting_evidence[] =
    "Ranks waited for one another in collectives for {1} of the run, which is {2} of their time "
    "in MPI.";
static const char waiting_step[] =
    "Even out the work between one collective and the next. If it is even already, check that "
    "each rank has a core of its own.";

bool judge_serial(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    double others = (double)(run->ranks - 1) / (double)run->ranks;
    finding->share = run->serial_fraction * others;
    bool alone = run->ranks > 2 ? finding->share >= serial_part * idle_share(run)
                                : run->load_balance < lone_pair_balance;
    if (!(alone && run->serial_fraction > subject->limits->serial_share))
        return false;
    finding_cite(finding, format_seconds, run->serial_fraction * run->seconds);
    finding_cite(finding, format_percent, run->serial_fraction);
    finding_cite(finding, format_ratio, run->load_balance);
    return true;
}

/* A run that hardly computes has a load balance of noise, so the loss must matter too. */
static bool has_uneven_totals(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    if (!(run->load_balance < subject->limits->load_balance &&
          idle_share(run) > subject->limits->min_share))
        return false;
    finding->share = fmax(idle_share(run), run_share(run, run->wait_seconds));
    finding_cite(finding, format_percent, run->communication_efficiency);
    finding_cite(finding, format_percent, run->communication_efficiency * run->load_balance);
    finding_cite(finding, format_ratio, run->load_balance);
    return true;
}

static double wait_beyond_jitter(const struct subject *subject)
{
    double seconds = 0;
    for (size_t i = 0, count = subject_calls(subject); i < count; i++) {
        const struct run_call *call = &subject->run->calls[i];
        if (waits_for_late_ranks(subject, (double)call->calls, call->seconds, call->wait_seconds))
            seconds += call->wait_seconds;
    }
    return seconds;
}

static bool waiting_matters(const struct subject *subject, double seconds)
{
    return seconds > subject->limits->waiting * subject->run->mpi_seconds &&
           run_share(subject->run, seconds) > subject->limits->min_share;
}

/* The totals are even where the ranks take turns at being late. */
static bool mostly_waits(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    if (!waiting_matters(subject, run->wait_seconds) ||
        !waiting_matters(subject, wait_beyond_jitter(subject)))
        return false;
    finding->share = run_share(run, run->wait_seconds);
    finding->evidence = waiting_evidence;
    finding->step = waiting_step;
    finding_cite(finding, format_percent, finding->share);
    finding_cite(finding, format_percent, run->wait_seconds / run->mpi_seconds);
    return true;
}

bool judge_imbalance(const struct subject *subject, struct finding *finding)
{
    return has_uneven_totals(subject, finding) || mostly_waits(subject, finding);
}
