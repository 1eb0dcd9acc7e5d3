#include "tune/cell.h"

#include <stdio.h>
#include <string.h>

#include "base/bins.h"
#include "base/format.h"
#include "base/functions.h"
#include "tune/document.h"

bool cell_is_bin(int64_t low, int64_t high)
{
    unsigned bin = bin_of((uint64_t)low);
    return bin_low(bin) == low && bin_high(bin) == high;
}

static const char *key_fault(const void *object)
{
    const struct cell_key *key = object;
    const struct function *function = function_find(key->function);
    if (!function || function->class != CLASS_COLLECTIVE)
        return "'function' is not a collective such as MPI_Allreduce";
    if (!cell_is_bin(key->low, key->high))
        return "'low' and 'high' are not the ends of a bin, such as 64 and 64, or 65 and 127";
    if (!cell_is_bin(key->comm_low, key->comm_high))
        return "'comm_low' and 'comm_high' are not the ends of a bin, such as 4 and 4, or 5 and 7";
    return NULL;
}

static const struct member key_members[] = {
    {MEMBER(TEXT, cell_key, function)},     {MEMBER(INTEGER, cell_key, low)},
    {MEMBER(INTEGER, cell_key, high)},      {MEMBER(INTEGER, cell_key, comm_low)},
    {MEMBER(INTEGER, cell_key, comm_high)}, {0}};
const struct shape cell_key_shape = {sizeof(struct cell_key), key_members, key_fault};

bool cell_key_equal(const struct cell_key *a, const struct cell_key *b)
{
    return a->low == b->low && a->comm_low == b->comm_low && strcmp(a->function, b->function) == 0;
}

/* 4, or 5-7. */
static struct formatted format_ranks(const struct cell_key *key)
{
    struct formatted ranks;
    long long low = key->comm_low, high = key->comm_high;
    if (low == high)
        snprintf(ranks.text, sizeof ranks.text, "%lld", low);
    else
        snprintf(ranks.text, sizeof ranks.text, "%lld-%lld", low, high);
    return ranks;
}

void cell_add_columns(struct table *table)
{
    table_add_column(table, "function", UNIT_PLAIN);
    table_add_column(table, "size", UNIT_PLAIN);
    table_add_column(table, "ranks", UNIT_PLAIN);
}

void cell_add_key(struct table *table, const struct cell_key *key)
{
    table_add_text(table, key->function);
    table_add_text(table, format_size_bin(key->low).text);
    table_add_text(table, format_ranks(key).text);
}
