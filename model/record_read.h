/* For the record reader's own files. */
#pragma once

#include "model/fields.h"
#include "model/record.h"

void record_read_ranks(struct fields *in, const json_t *root, struct record *record);
void record_read_calls(struct fields *in, const json_t *root, struct run *run);
/* After the ranks. */
void record_read_profiles(struct fields *in, const json_t *root, struct record *record);

/* NULL if it is not among the record's. */
const struct rank *record_find_rank(const struct record *record, int64_t rank);
