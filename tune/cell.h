/* What names a cell: a collective, a bin of message sizes and a bin of communicator sizes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "queries/table.h"

struct cell_key {
    char *function; /* MPI_Allreduce */
    int64_t low, high;
    int64_t comm_low, comm_high;
};

/* For tune/document.h. */
extern const struct shape cell_key_shape;

bool cell_key_equal(const struct cell_key *a, const struct cell_key *b);

/* The columns function, size and ranks of a table for people, and a key's cells in them. */
void cell_add_columns(struct table *table);
void cell_add_key(struct table *table, const struct cell_key *key);

/* Whether these are the two ends of one bin. */
bool cell_is_bin(int64_t low, int64_t high);
