/* Reading a record's functions, with their histograms and samples, and its ranks' profiles. */
#include <inttypes.h>

#include "base/bins.h"
#include "ingest/record_read.h"

enum { SIZE_COLUMNS = 4, SAMPLE_COLUMNS = 6, PROFILE_COLUMNS = 5, MOST_PROFILES = 64 };

static int64_t cell(struct fields *in, const json_t *row, size_t column, const char *name)
{
    return fields_number(in, json_array_get(row, column), name, INT64_MAX);
}

static unsigned bin_cell(struct fields *in, const json_t *row, size_t column, const char *name,
                         int64_t most)
{
    int64_t low = fields_number(in, json_array_get(row, column), name, most);
    unsigned bin = bin_of((uint64_t)low);
    if (bin_low(bin) != low)
        fields_fail(in, REFUSED_INVALID, "%s is %" PRId64 ", where no bin starts", name, low);
    return bin;
}

static void read_sizes(struct fields *in, const json_t *object, struct record_function *function)
{
    const json_t *rows = fields_member(in, object, "sizes", JSON_ARRAY, false);
    function->sizes = pool_take(in->kept, json_array_size(rows) * sizeof *function->sizes);
    int64_t messages = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!fields_row(in, row, "sizes", SIZE_COLUMNS))
            return;
        struct record_size *size = &function->sizes[function->size_count++];
        size->bin = bin_cell(in, row, 0, "low", INT64_MAX);
        size->comm_bin = bin_cell(in, row, 1, "comm_low", MOST_RANKS);
        size->messages = cell(in, row, 2, "messages");
        size->ns = cell(in, row, 3, "ns");
        if (__builtin_add_overflow(messages, size->messages, &messages))
            fields_fail(in, REFUSED_OUT_OF_RANGE, "the sum of its messages overflows");
    }
}

static void read_samples(struct fields *in, const json_t *object, struct record_function *function)
{
    const json_t *rows = fields_member(in, object, "samples", JSON_ARRAY, false);
    function->samples = pool_take(in->kept, json_array_size(rows) * sizeof *function->samples);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!fields_row(in, row, "samples", SAMPLE_COLUMNS))
            return;
        struct record_sample *sample = &function->samples[function->sample_count++];
        sample->bin = bin_cell(in, row, 0, "low", INT64_MAX);
        sample->comm_bin = bin_cell(in, row, 1, "comm_low", MOST_RANKS);
        sample->key = cell(in, row, 2, "key");
        sample->comm_size = fields_number(in, json_array_get(row, 3), "comm_size", MOST_RANKS);
        sample->ranks = fields_number(in, json_array_get(row, 4), "ranks", MOST_RANKS);
        sample->ns = cell(in, row, 5, "ns");
    }
}

/* Makes the function the subject of later messages. */
static const struct function *read_name(struct fields *in, const json_t *value, const char *list)
{
    const char *name = json_string_value(value);
    const struct function *function = name ? function_find(name) : NULL;
    in->where = function ? function->name : list;
    if (!name)
        fields_fail(in, REFUSED_INVALID, "a name is missing");
    else if (!function)
        fields_fail(in, REFUSED_INVALID, "there is no MPI function '%.60s'", name);
    return function;
}

static void read_function(struct fields *in, const json_t *object, struct record_function *function)
{
    function->function = read_name(in, json_object_get(object, "name"), "functions");
    function->calls = fields_integer(in, object, "calls", INT64_MAX, FIELD_REQUIRED);
    function->ns = fields_integer(in, object, "ns", INT64_MAX, FIELD_REQUIRED);
    function->sent = fields_integer(in, object, "sent", INT64_MAX, 0);
    function->received = fields_integer(in, object, "received", INT64_MAX, 0);
    function->block_bytes = fields_integer(in, object, "block_bytes", INT64_MAX, 0);
    read_sizes(in, object, function);
    read_samples(in, object, function);
}

/* Room for a list with a place for each function; 0 if the list is longer than the catalogue. */
static size_t make_room(struct fields *in, const json_t *list, struct record_function **room)
{
    if (json_array_size(list) > function_count)
        fields_fail(in, REFUSED_OVERSIZED, "it lists more functions than MPI has");
    size_t count = in->failed ? 0 : json_array_size(list);
    *room = pool_zeroed(in->kept, count, sizeof **room);
    return count;
}

static void check_unique(struct fields *in, const struct record_function *list, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (list[i].function == list[index].function)
            fields_fail(in, REFUSED_INVALID, "it is listed twice");
}

void record_read_functions(struct fields *in, const json_t *root, struct record *record)
{
    const json_t *list = fields_member(in, root, "functions", JSON_ARRAY, true);
    record->function_count = make_room(in, list, &record->functions);
    for (size_t i = 0; i < record->function_count && !in->failed; i++) {
        read_function(in, json_array_get(list, i), &record->functions[i]);
        check_unique(in, record->functions, i);
    }
    in->where = NULL;
}

static void read_profile(struct fields *in, const json_t *object, const struct record *record,
                         struct record_profile *profile)
{
    in->where = "profiles";
    int64_t rank = fields_integer(in, object, "rank", MOST_RANKS, FIELD_REQUIRED);
    profile->rank = record_find_rank(record, rank);
    if (!profile->rank)
        fields_fail(in, REFUSED_INVALID, "rank %" PRId64 " is not in this record", rank);
    const json_t *rows = fields_member(in, object, "functions", JSON_ARRAY, true);
    profile->function_count = make_room(in, rows, &profile->functions);
    for (size_t i = 0; i < profile->function_count; i++) {
        const json_t *row = json_array_get(rows, i);
        if (!fields_row(in, row, "profiles", PROFILE_COLUMNS))
            return;
        struct record_function *function = &profile->functions[i];
        function->function = read_name(in, json_array_get(row, 0), "profiles");
        function->calls = cell(in, row, 1, "calls");
        function->ns = cell(in, row, 2, "ns");
        function->sent = cell(in, row, 3, "sent");
        function->received = cell(in, row, 4, "received");
        check_unique(in, profile->functions, i);
    }
}

void record_read_profiles(struct fields *in, const json_t *root, struct record *record)
{
    const json_t *list = fields_member(in, root, "profiles", JSON_ARRAY, false);
    if (json_array_size(list) > MOST_PROFILES)
        fields_fail(in, REFUSED_OVERSIZED, "more than %d profiles", MOST_PROFILES);
    record->profile_count = in->failed ? 0 : json_array_size(list);
    record->profiles = pool_zeroed(in->kept, record->profile_count, sizeof *record->profiles);
    for (size_t i = 0; i < record->profile_count && !in->failed; i++)
        read_profile(in, json_array_get(list, i), record, &record->profiles[i]);
    in->where = NULL;
}
