/* For the record reader's own files. */
#pragma once

#include "ingest/fields.h"
#include "ingest/record.h"

/* Far above real use, and low enough that no time can overflow. */
#define LATEST_US (INT64_C(7258118400) * 1000000)       /* the year 2200 */
#define LONGEST_NS (INT64_C(3650) * 86400 * 1000000000) /* ten years */
enum { MOST_RANKS = INT32_MAX, MOST_THREADS = 1 << 24, MOST_CPUS = 1 << 20 };

void record_read_ranks(struct fields *in, const json_t *root, struct record *record);
void record_read_functions(struct fields *in, const json_t *root, struct record *record);
/* After the ranks. */
void record_read_profiles(struct fields *in, const json_t *root, struct record *record);

/* NULL if it is not among the record's. */
const struct record_rank *record_find_rank(const struct record *record, int64_t rank);
