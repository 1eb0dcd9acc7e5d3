/* Collectives that take much of a run. */
#include <math.h>
#include <string.h>

#include "base/bins.h"
#include "reports/advice/judges.h"

/* Fewer calls per rank are no habit: their time is start-up, or a hold-up of the machine's. */
enum { REPEATED_CALLS = 10 };

/* The blocking calls of one collective, within bounds on their size and their communicator's. */
struct selection {
    const char *function;
    double least_bytes, most_bytes, least_ranks;
    double allowed_share, least_calls_per_rank;
};

struct tally {
    double calls, seconds, wait_seconds;
};

static void tally_sizes(const struct subject *subject, const struct run_call *call,
                        const struct selection *selection, struct tally *tally)
{
    for (size_t i = 0, count = subject_sizes(subject, call); i < count; i++) {
        const struct run_size *size = &call->sizes[i];
        if ((double)bin_low(size->bin) < selection->least_bytes ||
            (double)bin_high(size->bin) > selection->most_bytes ||
            (double)bin_high(size->comm_bin) < selection->least_ranks)
            continue;
        tally->calls += (double)size->messages;
        tally->seconds += size->seconds;
        tally->wait_seconds += isnan(size->wait_seconds) ? 0 : size->wait_seconds;
    }
}

static struct tally tally_selection(const struct subject *subject,
                                    const struct selection *selection)
{
    const struct run_call *forms[2]; /* the plain and the large-count one */
    size_t form_count = 0;
    double seconds = 0;
    for (size_t i = 0, count = subject_calls(subject); i < count && form_count < 2; i++) {
        const struct run_call *call = &subject->run->calls[i];
        if (call->function->class == CLASS_COLLECTIVE &&
            strcmp(call->function->plain, selection->function) == 0) {
            forms[form_count++] = call;
            seconds += call->seconds;
        }
    }
    struct tally tally = {0};
    if (run_share(subject->run, seconds) > selection->allowed_share)
        for (size_t i = 0; i < form_count; i++)
            tally_sizes(subject, forms[i], selection, &tally);
    return tally;
}

/* Cites the share, the calls per rank, the time of one, and the bound on their size. */
static bool takes_too_long(const struct subject *subject, const struct selection *selection,
                           struct finding *finding)
{
    const struct run *run = subject->run;
    if (!(run_share(run, run->collective_seconds) > selection->allowed_share))
        return false;
    struct tally tally = tally_selection(subject, selection);
    finding->share = run_share(run, tally.seconds);
    /* Waiting for late ranks would only move to the next call. */
    bool mostly_waiting =
        tally.wait_seconds > subject->limits->waiting * tally.seconds &&
        waits_for_late_ranks(subject, tally.calls, tally.seconds, tally.wait_seconds);
    double calls_per_rank = ceil(tally.calls / (double)run->ranks);
    if (finding->share <= selection->allowed_share || mostly_waiting ||
        calls_per_rank < selection->least_calls_per_rank)
        return false;
    finding_cite(finding, format_percent, finding->share);
    finding_cite(finding, format_calls, calls_per_rank);
    finding_cite(finding, format_seconds, tally.seconds / tally.calls);
    finding_cite(finding, format_bytes,
                 isinf(selection->most_bytes) ? selection->least_bytes : selection->most_bytes);
    return true;
}

bool judge_barriers(const struct subject *subject, struct finding *finding)
{
    struct selection barriers = {"MPI_Barrier", .most_bytes = INFINITY,
                                 .allowed_share = subject->limits->barrier_share,
                                 .least_calls_per_rank = REPEATED_CALLS};
    return takes_too_long(subject, &barriers, finding);
}

bool judge_tiny_allreduce(const struct subject *subject, struct finding *finding)
{
    struct selection tiny = {"MPI_Allreduce", .most_bytes = subject->limits->tiny_allreduce_bytes,
                             .allowed_share = subject->limits->tiny_allreduce_share,
                             .least_calls_per_rank = REPEATED_CALLS};
    return takes_too_long(subject, &tiny, finding);
}

bool judge_large_allreduce(const struct subject *subject, struct finding *finding)
{
    struct selection large = {
        "MPI_Allreduce", .least_bytes = subject->limits->large_allreduce_bytes,
        .most_bytes = INFINITY, .allowed_share = subject->limits->large_allreduce_share};
    return takes_too_long(subject, &large, finding);
}

/* Counts only communicators too large to fit on fewer nodes. Cites the nodes last. */
static bool takes_too_long_across_nodes(const struct subject *subject, struct selection selection,
                                        struct finding *finding)
{
    const struct run *run = subject->run;
    double nodes = (double)run->nodes;
    selection.least_ranks = floor(subject->limits->many_nodes * (double)run->ranks / nodes);
    selection.allowed_share = subject->limits->min_share;
    if (nodes < subject->limits->many_nodes || !takes_too_long(subject, &selection, finding))
        return false;
    finding_cite(finding, format_count, nodes);
    return true;
}

bool judge_small_alltoall(const struct subject *subject, struct finding *finding)
{
    struct selection small = {"MPI_Alltoall", .most_bytes = subject->limits->small_alltoall_bytes};
    return takes_too_long_across_nodes(subject, small, finding);
}

bool judge_large_bcast(const struct subject *subject, struct finding *finding)
{
    struct selection large = {"MPI_Bcast", .least_bytes = subject->limits->large_bcast_bytes,
                              .most_bytes = INFINITY};
    return takes_too_long_across_nodes(subject, large, finding) &&
           !may_be_idling(subject, finding->share);
}

bool judge_communicators(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    double other_seconds = run->mpi_seconds - run->collective_seconds - run->p2p_seconds;
    if (!(run_share(run, other_seconds) > subject->limits->communicator_share))
        return false;
    struct tally tally = {0};
    for (size_t i = 0, count = subject_calls(subject); i < count; i++) {
        const struct run_call *call = &run->calls[i];
        if (call->function->role == ROLE_CREATE) {
            tally.calls += (double)call->calls;
            tally.seconds += call->seconds;
        }
    }
    double calls_per_rank = tally.calls / (double)run->ranks;
    finding->share = run_share(run, tally.seconds);
    finding_cite(finding, format_percent, finding->share);
    finding_cite(finding, format_calls, calls_per_rank);
    return finding->share > subject->limits->communicator_share && calls_per_rank >= REPEATED_CALLS;
}
