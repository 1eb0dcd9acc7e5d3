#include "model/match.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "model/ranges.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

bool part_is_whole(const struct part *part)
{
    return part->rank_count == part->world_size;
}

static int compare_launches(const struct part *a, const struct part *b)
{
    if (a->launch != b->launch)
        return COMPARE(a->launch, b->launch);
    if (a->world_size != b->world_size)
        return COMPARE(a->world_size, b->world_size);
    if (part_is_whole(a) != part_is_whole(b))
        return COMPARE(part_is_whole(a), part_is_whole(b));
    return strcmp(a->user, b->user);
}

static int by_launch_and_start(const void *left, const void *right)
{
    const struct part *a = *(struct part *const *)left;
    const struct part *b = *(struct part *const *)right;
    int order = compare_launches(a, b);
    if (order)
        return order;
    return a->started_us != b->started_us ? COMPARE(a->started_us, b->started_us)
                                          : strcmp(a->id, b->id);
}

static int by_first_rank(const void *left, const void *right)
{
    const struct part *a = *(struct part *const *)left;
    const struct part *b = *(struct part *const *)right;
    return COMPARE(a->ranks[0].first, b->ranks[0].first);
}

/* Takes from the front of `rest` the parts of one launch with no gap in time above `gap_us`. */
static struct parts take_overlapping(struct parts *rest, int64_t gap_us)
{
    struct parts taken = {rest->at, 1};
    const struct part *first = taken.at[0];
    int64_t ended_us = first->ended_us;
    for (; taken.count < rest->count && !part_is_whole(first); taken.count++) {
        const struct part *next = taken.at[taken.count];
        if (compare_launches(first, next) != 0 || next->started_us > ended_us + gap_us)
            break;
        ended_us = MAX(ended_us, next->ended_us);
    }
    *rest = (struct parts){rest->at + taken.count, rest->count - taken.count};
    return taken;
}

static bool can_be_one_run(struct parts parts)
{
    int64_t ranks = 0;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.at[i]->ambiguous && !part_is_whole(parts.at[i]))
            return false;
        ranks += parts.at[i]->rank_count;
    }
    if (parts.count == 1 || ranks > parts.at[0]->world_size)
        return parts.count == 1;
    struct ranges all = {0};
    for (size_t i = 0; i < parts.count; i++)
        ranges_add(&all, parts.at[i]->ranks, parts.at[i]->range_count);
    bool disjoint = ranges_unite(&all) == ranks;
    free(all.at);
    return disjoint;
}

static void add_run(struct matches *matches, struct parts run, bool ambiguous)
{
    qsort(run.at, run.count, sizeof(struct part *), by_first_rank);
    run.at[0]->ambiguous = ambiguous;
    *MEM_APPEND(matches->at, matches->count) = run;
}

/* Splits the parts at gaps longer than `gap_us`. Adds each group that is one run, and returns the
 * other groups. */
static struct matches match_at_gap(struct matches *runs, struct matches stretches, int64_t gap_us)
{
    struct matches doubtful = {0};
    for (size_t i = 0; i < stretches.count; i++) {
        while (stretches.at[i].count) {
            struct parts near = take_overlapping(&stretches.at[i], gap_us);
            if (can_be_one_run(near))
                add_run(runs, near, false);
            else
                *MEM_APPEND(doubtful.at, doubtful.count) = near;
        }
    }
    free(stretches.at);
    return doubtful;
}

static void match_closely(struct matches *runs, struct parts parts)
{
    /* Parts that share a rank may be of runs in a row, which a smaller gap tells apart. */
    static const int64_t gaps_us[] = {CLOCK_SKEW_US, CLOCK_SKEW_US / 10, CLOCK_SKEW_US / 100, 0};
    if (parts.count > 1)
        qsort(parts.at, parts.count, sizeof(struct part *), by_launch_and_start);
    struct matches doubtful = {0};
    *MEM_APPEND(doubtful.at, doubtful.count) = parts;
    for (size_t i = 0; i < G_N_ELEMENTS(gaps_us); i++)
        doubtful = match_at_gap(runs, doubtful, gaps_us[i]);
    for (size_t i = 0; i < doubtful.count; i++)
        for (size_t k = 0; k < doubtful.at[i].count; k++)
            add_run(runs, (struct parts){&doubtful.at[i].at[k], 1}, true);
    free(doubtful.at);
}

static bool may_gain_parts(struct parts run)
{
    int64_t ranks = 0;
    for (size_t i = 0; i < run.count; i++)
        ranks += run.at[i]->rank_count;
    return ranks < run.at[0]->world_size && run.at[0]->hinted && !run.at[0]->ambiguous;
}

/* Moves the parts of the runs that may gain more to the end of the list, drops those runs, and
 * returns those parts. */
static struct parts take_unfinished(struct matches *runs, struct parts parts)
{
    struct part **sorted = g_malloc0_n(parts.count, sizeof(struct part *));
    size_t front = 0, back = parts.count, kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        struct parts run = runs->at[i];
        if (may_gain_parts(run)) {
            back -= run.count;
            memcpy(sorted + back, run.at, run.count * sizeof(struct part *));
        } else {
            memcpy(sorted + front, run.at, run.count * sizeof(struct part *));
            runs->at[kept++] = (struct parts){parts.at + front, run.count};
            front += run.count;
        }
    }
    runs->count = kept;
    memcpy(parts.at, sorted, parts.count * sizeof(struct part *));
    free(sorted);
    return (struct parts){parts.at + back, parts.count - back};
}

struct matches match_parts(struct parts parts)
{
    struct matches runs = {0};
    match_closely(&runs, parts);
    if (runs.count < 2)
        return runs;
    struct parts rest = take_unfinished(&runs, parts);
    qsort(rest.at, rest.count, sizeof(struct part *), by_launch_and_start);
    while (rest.count) {
        struct parts near = take_overlapping(&rest, CLOCK_ERROR_US);
        if (can_be_one_run(near))
            add_run(&runs, near, false);
        else
            match_closely(&runs, near);
    }
    return runs;
}

bool match_is_complete(struct parts run)
{
    int64_t finalised = 0;
    for (size_t i = 0; i < run.count; i++)
        finalised += run.at[i]->finalised ? run.at[i]->rank_count : 0;
    return finalised == run.at[0]->world_size;
}

void match_run_id(struct parts run, unsigned attempt, char id[RUN_ID_LENGTH + 1])
{
    enum { DIGITS = RUN_ID_LENGTH - 1, UNUSED_BITS = 64 - 4 * DIGITS };
    const struct part *first = run.at[0];
    uint64_t hash = first->launch;
    if (attempt > 0 || !first->hinted)
        hash = hash_bytes(first->id, RECORD_ID_LENGTH, hash + attempt);
    snprintf(id, RUN_ID_LENGTH + 1, "r%0*" PRIx64, DIGITS, hash >> UNUSED_BITS);
}
