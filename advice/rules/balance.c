/* Ranks that come late, so that the others wait in MPI through no fault of MPI's. */
#include "advice/rule.h"

/* A serial section is reported if the busiest rank's extra work explains this much of the
 * imbalance. */
static const double serial_part = 0.8;
/* With two ranks, one is always the busiest. Its work counts as serial only below this load
 * balance, where the other does less than a quarter as much. */
static const double lone_pair_balance = 0.625;

static const char waiting_evidence[] =
    "Ranks waited for one another in collectives for {1} of the run, which is {2} of their time "
    "in MPI.";
static const char waiting_step[] =
    "Even out the work between one collective and the next. If it is even already, check that "
    "each rank has a core of its own.";

bool check_serial(const struct rule_input *input, struct finding *finding)
{
    const struct run *run = input->run;
    double others = (double)(run->ranks - 1) / (double)run->ranks;
    finding->share = run->serial_fraction * others;
    bool alone = run->ranks > 2 ? finding->share >= serial_part * idle_share(run)
                                : run->load_balance < lone_pair_balance;
    if (!(alone && run->serial_fraction > input->limits->serial_share))
        return false;
    finding_cite(finding, format_seconds, run->serial_fraction * run->seconds);
    finding_cite(finding, format_percent, run->serial_fraction);
    finding_cite(finding, format_ratio, run->load_balance);
    return true;
}

/* In a run that hardly computes, the load balance is only noise. So the time lost must be large
 * too. */
static bool has_uneven_totals(const struct rule_input *input, struct finding *finding)
{
    const struct run *run = input->run;
    if (!(run->load_balance < input->limits->load_balance &&
          idle_share(run) > input->limits->min_share))
        return false;
    finding->share = fmax(idle_share(run), run_share(run, run->wait_seconds));
    finding_cite(finding, format_percent, run->communication_efficiency);
    finding_cite(finding, format_percent, run->communication_efficiency * run->load_balance);
    finding_cite(finding, format_ratio, run->load_balance);
    return true;
}

static double wait_beyond_jitter(const struct rule_input *input)
{
    double seconds = 0;
    for (size_t i = 0, count = rule_input_calls(input); i < count; i++) {
        const struct run_call *call = &input->run->calls[i];
        if (waits_for_late_ranks(input, (double)call->calls, call->seconds, call->wait_seconds))
            seconds += call->wait_seconds;
    }
    return seconds;
}

static bool waiting_matters(const struct rule_input *input, double seconds)
{
    return seconds > input->limits->waiting * input->run->mpi_seconds &&
           run_share(input->run, seconds) > input->limits->min_share;
}

/* The totals are even where the ranks take turns at being late. */
static bool mostly_waits(const struct rule_input *input, struct finding *finding)
{
    const struct run *run = input->run;
    if (!waiting_matters(input, run->wait_seconds) ||
        !waiting_matters(input, wait_beyond_jitter(input)))
        return false;
    finding->share = run_share(run, run->wait_seconds);
    finding->evidence = waiting_evidence;
    finding->step = waiting_step;
    finding_cite(finding, format_percent, finding->share);
    finding_cite(finding, format_percent, run->wait_seconds / run->mpi_seconds);
    return true;
}

bool check_imbalance(const struct rule_input *input, struct finding *finding)
{
    return has_uneven_totals(input, finding) || mostly_waits(input, finding);
}
