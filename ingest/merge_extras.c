/* Merging what only the logs hold: the four ranks, the spread, the timeline and the settings. */
#include <math.h>
#include <sys/param.h>

#include "base/memory.h"
#include "ingest/merge_steps.h"

static const double NS_PER_SECOND = 1e9;

struct extra_sums {
    struct run_extras *extras;
    double mean_mpi_ns;
    double distances[PROFILE_COUNT]; /* of each kind's best rank so far */
    double *shares;
    size_t share_count;
    int64_t started_us;
    double step_ns;
    double rank_ns[TIMELINE_STEPS], mpi_ns[TIMELINE_STEPS];
};

/* As fine as the coarsest part allows. */
static void choose_steps(struct extra_sums *sums, struct parts parts)
{
    struct period period = parts_period(parts);
    double span_ns = (double)(period.ended_us - period.started_us) * 1000;
    sums->started_us = period.started_us;
    for (size_t i = 0; i < parts.count; i++)
        sums->step_ns = fmax(sums->step_ns, (double)parts.at[i]->step_ns);
    if (sums->step_ns == 0)
        return;
    while (sums->step_ns * TIMELINE_STEPS < span_ns)
        sums->step_ns *= 2;
    sums->extras->timeline_steps = (size_t)fmax(1, ceil(span_ns / sums->step_ns));
}

struct extra_sums *extra_sums_new(struct parts parts)
{
    struct extra_sums *sums = mem_alloc(1, sizeof *sums);
    sums->extras = mem_alloc(1, sizeof *sums->extras);
    size_t ranks = 0;
    for (size_t i = 0; i < parts.count; i++) {
        ranks += (size_t)parts.at[i]->rank_count;
        sums->mean_mpi_ns += parts.at[i]->mpi_ns;
    }
    sums->mean_mpi_ns /= (double)ranks;
    sums->shares = mem_alloc(ranks, sizeof *sums->shares);
    for (int kind = 0; kind < PROFILE_COUNT; kind++) {
        sums->distances[kind] = INFINITY;
        sums->extras->profiles[kind] = (struct run_profile){-1, NAN, NAN, NAN, NULL, 0};
    }
    choose_steps(sums, parts);
    return sums;
}

/* How far a rank is from being the one of this kind. */
static double distance(const struct extra_sums *sums, enum profile_kind kind,
                       const struct record_rank *rank)
{
    switch (kind) {
    case PROFILE_LEAST:
        return (double)rank->mpi_ns;
    case PROFILE_MOST:
        return -(double)rank->mpi_ns;
    case PROFILE_AVERAGE:
        return fabs((double)rank->mpi_ns - sums->mean_mpi_ns);
    default:
        return rank->rank == 0 ? 0 : INFINITY;
    }
}

static double share_of(const struct record_rank *rank)
{
    return rank->ns > 0 ? rank_mpi_ns(rank) / (double)rank->ns : NAN;
}

static void copy_profile(struct run_profile *to, const struct record_profile *from)
{
    free(to->calls);
    *to = (struct run_profile){.rank = from->rank->rank,
                               .seconds = (double)from->rank->ns / NS_PER_SECOND,
                               .mpi_seconds = (double)from->rank->mpi_ns / NS_PER_SECOND,
                               .mpi_fraction = share_of(from->rank),
                               .calls = mem_alloc(from->function_count, sizeof *to->calls),
                               .call_count = from->function_count};
    for (size_t i = 0; i < from->function_count; i++) {
        const struct record_function *function = &from->functions[i];
        to->calls[i] = (struct run_call){.function = function->function,
                                         .calls = function->calls,
                                         .bytes_sent = function->sent,
                                         .bytes_received = function->received,
                                         .messages = -1,
                                         .block_bytes = -1,
                                         .seconds = (double)function->ns / NS_PER_SECOND,
                                         .wait_seconds = NAN};
    }
    run_sort_calls(to->calls, to->call_count);
}

static void add_profile(struct extra_sums *sums, const struct record_profile *profile)
{
    for (enum profile_kind kind = 0; kind < PROFILE_COUNT; kind++) {
        double from_best = distance(sums, kind, profile->rank);
        if (from_best < sums->distances[kind]) {
            sums->distances[kind] = from_best;
            copy_profile(&sums->extras->profiles[kind], profile);
        }
    }
}

/* Shares one of a part's steps among the run's; `from` and `to` count the run's steps. */
static void add_step(struct extra_sums *sums, double from, double to, double rank_ns, double mpi_ns)
{
    double last = (double)sums->extras->timeline_steps - 1;
    from = fmin(fmax(from, 0), last + 0.5);
    to = fmin(fmax(to, from + 1e-9), last + 1);
    for (size_t step = (size_t)from; (double)step < to; step++) {
        double share = (fmin(to, (double)step + 1) - fmax(from, (double)step)) / (to - from);
        sums->rank_ns[step] += share * rank_ns;
        /* A snapshot reads the two a moment apart. */
        sums->mpi_ns[step] += share * fmin(mpi_ns, rank_ns);
    }
}

static void add_timeline(struct extra_sums *sums, const struct part *part,
                         const struct record_timeline *timeline)
{
    double start_ns = (double)(timeline->started_us - sums->started_us) * 1000;
    double end_ns = (double)(part->ended_us - sums->started_us) * 1000;
    for (size_t i = 0; i < timeline->steps; i++) {
        double from_ns = start_ns + (double)i * (double)timeline->step_ns;
        double to_ns = fmin(from_ns + (double)timeline->step_ns, end_ns);
        add_step(sums, from_ns / sums->step_ns, to_ns / sums->step_ns, (double)timeline->rank_ns[i],
                 (double)timeline->mpi_ns[i]);
    }
}

static void copy_settings(struct run_extras *extras, const struct record *record)
{
    for (size_t i = 0; i < record->setting_count; i++) {
        const struct record_setting *setting = &record->settings[i];
        *MEM_APPEND(extras->settings, extras->setting_count) =
            (struct run_setting){mem_strdup(setting->name), mem_strdup(setting->value)};
    }
}

void extra_sums_add(struct extra_sums *sums, const struct part *part, const struct record *record)
{
    for (size_t i = 0; i < record->profile_count; i++)
        add_profile(sums, &record->profiles[i]);
    for (size_t i = 0; i < record->rank_count; i++)
        if (record->ranks[i].ns > 0)
            sums->shares[sums->share_count++] = share_of(&record->ranks[i]);
    add_timeline(sums, part, &record->timeline);
    if (sums->extras->setting_count == 0)
        copy_settings(sums->extras, record);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Each point is the share of a real rank, the nearest to that percentile. */
static void finish_spread(struct extra_sums *sums)
{
    qsort(sums->shares, sums->share_count, sizeof *sums->shares, by_value);
    for (size_t point = 0; point < SPREAD_POINTS; point++) {
        double place = (double)point * ((double)sums->share_count - 1) / (SPREAD_POINTS - 1);
        sums->extras->spread[point] = sums->share_count ? sums->shares[lround(place)] : NAN;
    }
}

void extra_sums_finish(struct extra_sums *sums, struct run *run)
{
    struct run_extras *extras = run->extras = sums->extras;
    finish_spread(sums);
    extras->step_seconds = extras->timeline_steps ? sums->step_ns / NS_PER_SECOND : NAN;
    for (size_t i = 0; i < extras->timeline_steps; i++)
        extras->timeline[i] = sums->rank_ns[i] > 0 ? sums->mpi_ns[i] / sums->rank_ns[i] : NAN;
    free(sums->shares);
    free(sums);
}
