/* Fuzzes the readers of job records. Whatever they accept must come back unchanged from the
 * archive's CSV, or a rebuild would give other jobs. */
#include <stdlib.h>
#include <string.h>

#include "ingest/schedulers/csv.h"
#include "ingest/schedulers/reader.h"
#include "tests/fuzz/target.h"

static int write_record(void *out, const struct job_record *record, struct error *err)
{
    (void)err;
    if (record->started != JOB_UNKNOWN && record->ended != JOB_UNKNOWN &&
        record->ended < record->started)
        abort();
    csv_add_record(out, record);
    return 0;
}

static GString *as_csv(const char *bytes, size_t size, const char *fields)
{
    GString *out = g_string_new(NULL);
    struct error err;
    struct input input;
    struct job_reader reader = {
        .input = &input, .fields = fields, .sink = write_record, .context = out, .quiet = true};
    csv_add_header(out);
    if (input_from_memory(&input, bytes, size, "input", &err) == 0)
        reader_run(&reader, &err);
    input_close(&input);
    return out;
}

static void check_round_trip(const uint8_t *data, size_t size, const char *fields)
{
    g_autoptr(GString) first = as_csv((const char *)data, size, fields);
    g_autoptr(GString) second = as_csv(first->str, first->len, NULL);
    if (strcmp(first->str, second->str) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_round_trip(data, size, NULL);
    check_round_trip(data, size, "JobID,JobName,Start,Elapsed,AllocTRES,Comment");
    return 0;
}
