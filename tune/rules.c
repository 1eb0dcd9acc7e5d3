#include "tune/rules.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"

struct chooser {
    const struct results *results;
    double risk, least_gain;
    struct map wrong[COLLECTIVE_COUNT]; /* the names that gave a wrong result in any cell */
};

static void note_wrong(struct map *wrong, const struct trial *trial)
{
    for (const struct point *point = trial->points; point < trial->points + trial->point_count;
         point++)
        for (size_t i = 0; i < point->timing_count; i++)
            if (point->timings[i].wrong)
                map_add(wrong, point->timings[i].algorithm, strlen(point->timings[i].algorithm),
                        NULL);
}

static bool was_wrong(const struct chooser *chooser, enum collective_id id, const char *name)
{
    return map_find(&chooser->wrong[id], name, strlen(name)) != NULL;
}

static int find_wrong(struct chooser *chooser, struct error *err)
{
    for (size_t i = 0; i < chooser->results->cell_count; i++) {
        const struct result_cell *cell = &chooser->results->cells[i];
        const struct collective *collective = collective_find(cell->key.function);
        if (!collective && cell->trial_count)
            return error_set(err, "the results have timings of %s, which cannot be tuned",
                             cell->key.function);
        for (size_t j = 0; j < cell->trial_count; j++)
            note_wrong(&chooser->wrong[collective->id], &cell->trials[j]);
        if (collective && was_wrong(chooser, collective->id, DEFAULT_ALGORITHM))
            return error_set(err,
                             "the library's default %s gave a wrong result in the replay: fix the "
                             "library before you tune it",
                             cell->key.function);
    }
    return 0;
}

static const char *hazard_of(const struct chooser *chooser, const struct rule *rule,
                             const struct trial *trial)
{
    if (was_wrong(chooser, rule->collective->id, rule->name))
        return "it gave a wrong result in the replay";
    if (rule->collective->open_mpi_hazard &&
        strcmp(chooser->results->library, LIBRARY_OPEN_MPI) == 0)
        return rule->collective->open_mpi_hazard;
    if (!rule->algorithm)
        return "this release does not know which calls it can serve";
    /* MPICH reads a rule's limits, which may count all ranks' blocks, as C ints. */
    if (rule->high >= INT_MAX / rule->ranks && rule->collective->id == ALLGATHER)
        return "its sizes are too large for a rule";
    if (rule->high >= INT_MAX || rule->ranks >= INT_MAX)
        return "its sizes are too large for a rule";
    struct call call = {rule->collective, trial->ranks, trial->nodes, rule->low};
    if (!algorithm_fits(rule->algorithm, &call))
        return "it does not fit such calls";
    if (trial->nodes == trial->ranks && strcmp(chooser->results->library, LIBRARY_MPICH) == 0 &&
        chooser->results->library_version[0] != '4')
        return "a rule for MPICH 5 cannot tell one rank per node from the pieces of a split call";
    return rule->algorithm->hazard;
}

static struct rule candidate(const struct chooser *chooser, const struct result_cell *cell,
                             const struct trial *trial, size_t contender)
{
    struct rule rule = {.cell = cell,
                        .collective = collective_find(cell->key.function),
                        .ranks = trial->ranks,
                        .low = trial->points[0].bytes,
                        .high = trial->points[trial->point_count - 1].bytes,
                        .name = trial->points[0].timings[contender].algorithm,
                        .gain = gain_over(trial, contender, chooser->risk)};
    rule.algorithm = algorithm_find(chooser->results->library, rule.collective->id, rule.name);
    rule.hazard = hazard_of(chooser, &rule, trial);
    return rule;
}

/* The surest gain wins, and not the highest median, which luck favours. */
static void choose_for(const struct chooser *chooser, const struct result_cell *cell,
                       const struct trial *trial, struct rules *rules)
{
    struct rule safe = {0}, unsafe = {0};
    for (size_t i = 1; i < trial->points[0].timing_count; i++) {
        struct rule rule = candidate(chooser, cell, trial, i);
        if (rule.gain.low <= 0 || rule.gain.low < chooser->least_gain)
            continue;
        struct rule *best = rule.hazard ? &unsafe : &safe;
        if (!best->cell || rule.gain.low > best->gain.low)
            *best = rule;
    }
    if (safe.cell)
        *MEM_APPEND(rules->chosen, rules->count) = safe;
    if (unsafe.cell && (!safe.cell || unsafe.gain.low > safe.gain.median))
        *MEM_APPEND(rules->withheld, rules->withheld_count) = unsafe;
    rules->trials++;
    rules->short_trials += isinf(gain_over(trial, 0, chooser->risk).low) != 0;
}

static int by_place(const void *left, const void *right)
{
    const struct rule *a = left, *b = right;
    if (a->collective != b->collective)
        return a->collective->id < b->collective->id ? -1 : 1;
    if (a->ranks != b->ranks)
        return a->ranks < b->ranks ? -1 : 1;
    return (a->low > b->low) - (a->low < b->low);
}

int rules_choose(const struct results *results, double least_gain, struct rules *rules,
                 struct error *err)
{
    struct chooser chooser = {results, gain_risk_each(results), least_gain, {{0}}};
    for (size_t id = 0; id < COLLECTIVE_COUNT; id++)
        chooser.wrong[id] = MAP_OF(bool);
    int result = find_wrong(&chooser, err);
    for (size_t i = 0; result == 0 && i < results->cell_count; i++)
        for (size_t j = 0; j < results->cells[i].trial_count; j++)
            choose_for(&chooser, &results->cells[i], &results->cells[i].trials[j], rules);
    if (rules->count)
        qsort(rules->chosen, rules->count, sizeof *rules->chosen, by_place);
    for (size_t id = 0; id < COLLECTIVE_COUNT; id++)
        map_free(&chooser.wrong[id]);
    return result;
}

void rules_free(struct rules *rules)
{
    free(rules->chosen);
    free(rules->withheld);
    *rules = (struct rules){0};
}
