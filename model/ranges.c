#include "model/ranges.h"

#include "base/memory.h"

void ranges_add(struct ranges *set, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *MEM_APPEND(set->at, set->count) = ranges[i];
}

static int by_first(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

int64_t ranges_unite(struct ranges *set)
{
    if (set->count == 0)
        return 0;
    qsort(set->at, set->count, sizeof *set->at, by_first);
    struct range *last = set->at;
    for (size_t i = 1; i < set->count; i++) {
        if (set->at[i].first - 1 <= last->last)
            last->last = MAX(last->last, set->at[i].last);
        else
            *++last = set->at[i];
    }
    set->count = (size_t)(last - set->at) + 1;
    int64_t members = 0;
    for (size_t i = 0; i < set->count; i++)
        members += (int64_t)set->at[i].last - set->at[i].first + 1;
    return members;
}
