/* Reading a record's lists of each rank's totals. */
#include <inttypes.h>
#include <stddef.h>

#include "base/memory.h"
#include "model/record_read.h"

/* The collector turns each total from ticks into nanoseconds by itself. */
static const double ROUNDING = 1e-9;
enum { ROUNDING_NS = 16, MOST_PART_RANKS = 1 << 16 };

static const struct rank_list {
    const char *name;
    size_t offset;
    int64_t most, missing;
} lists[] = {
#define RANK_LIST(list, most, missing) {#list, offsetof(struct rank, list), most, missing},
#include "model/metrics.def"
};

static void read_list(struct fields *in, const json_t *object, const struct rank_list *list,
                      struct record *record)
{
    const json_t *values =
        fields_member(in, object, list->name, JSON_ARRAY, list->missing == FIELD_REQUIRED);
    if (values && json_array_size(values) != record->rank_count)
        fields_fail(in, REFUSED_INVALID, "%s has %zu values for %zu ranks", list->name,
                    json_array_size(values), record->rank_count);
    for (size_t i = 0; i < record->rank_count && !in->failed; i++) {
        int64_t *value = (int64_t *)((char *)&record->ranks[i] + list->offset);
        *value = values ? fields_number(in, json_array_get(values, i), list->name, list->most)
                        : list->missing;
    }
}

static int by_rank(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

const struct rank *record_find_rank(const struct record *record, int64_t rank)
{
    struct rank wanted = {.rank = rank};
    return bsearch(&wanted, record->ranks, record->rank_count, sizeof wanted, by_rank);
}

/* NULL if its figures can all be true. */
static const char *fault_of(const struct record *record, size_t index)
{
    const struct rank *rank = &record->ranks[index];
    double in_classes = (double)rank->collective_ns + (double)rank->p2p_ns + (double)rank->rma_ns +
                        (double)rank->io_ns + (double)rank->comm_ns;
    if (rank->rank >= record->run->ranks)
        return "is not below world_size";
    if (index > 0 && rank->rank == rank[-1].rank)
        return "is listed twice";
    if (rank->threads == 0)
        return "has no thread";
    if ((double)rank->mpi_ns > (double)rank->ns * (double)rank->threads)
        return "has more time in MPI than its threads had";
    if (in_classes > (double)rank->mpi_ns * (1 + ROUNDING) + ROUNDING_NS)
        return "has more time in the classes than in MPI";
    return NULL;
}

void record_read_ranks(struct fields *in, const json_t *root, struct record *record)
{
    const json_t *object = fields_member(in, root, "ranks", JSON_OBJECT, true);
    in->where = "ranks";
    size_t count = json_array_size(fields_member(in, object, "rank", JSON_ARRAY, true));
    if (count == 0)
        fields_fail(in, REFUSED_INVALID, "there are none");
    else if (count > MOST_PART_RANKS)
        fields_fail(in, REFUSED_OVERSIZED, "more than %d in one record", MOST_PART_RANKS);
    record->rank_count = in->failed ? 0 : count;
    record->run->ranks_recorded = (int64_t)record->rank_count;
    record->ranks = pool_zeroed(in->kept, record->rank_count, sizeof *record->ranks);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        read_list(in, object, &lists[i], record);
    qsort(record->ranks, record->rank_count, sizeof *record->ranks, by_rank);
    for (size_t i = 0; i < record->rank_count && !in->failed; i++) {
        const char *fault = fault_of(record, i);
        if (fault)
            fields_fail(in, REFUSED_INVALID, "rank %" PRId64 " %s", record->ranks[i].rank, fault);
    }
    in->where = NULL;
}
