#include "ingest/schedulers/archived.h"

#include "ingest/schedulers/csv.h"

struct destination {
    job_sink *sink;
    void *context;
};

static int read_batch(void *context, char *bytes, size_t length, int64_t place, struct error *err)
{
    (void)place;
    const struct destination *to = context;
    struct input input;
    struct job_reader reader = {.input = &input, .sink = to->sink, .context = to->context};
    int result = input_from_memory(&input, bytes, length, "a batch of archived job records", err);
    if (result == 0)
        result = reader_run(&reader, err);
    if (result == 0 && reader.bad_rows)
        result = error_set(err, "the archive holds job records that cannot be read");
    input_close(&input);
    return result;
}

int archived_jobs_read(struct archive *archive, job_sink *sink, void *context, struct error *err)
{
    return archive_scan(archive, ARCHIVE_JOBS, read_batch, &(struct destination){sink, context},
                        err);
}

struct removal {
    job_test *test;
    void *context;
    GString *kept;
    bool found;
};

static int keep_record(void *context, const struct job_record *record, struct error *err)
{
    struct removal *removal = context;
    int is_removed = removal->test(removal->context, record, err);
    if (is_removed) {
        removal->found = true;
        return MIN(is_removed, 0);
    }
    if (!removal->kept->len)
        csv_add_header(removal->kept);
    csv_add_record(removal->kept, record);
    return 0;
}

static int filter_batch(void *context, GString *batch, struct error *err)
{
    struct removal *removal = context;
    struct destination to = {keep_record, removal};
    g_string_truncate(removal->kept, 0);
    removal->found = false;
    if (batch && read_batch(&to, batch->str, batch->len, 0, err) < 0)
        return -1;
    if (removal->found)
        g_string_assign(batch, removal->kept->str);
    return removal->found;
}

int archived_jobs_remove(struct archive *archive, job_test *test, void *context, struct error *err)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    struct removal removal = {test, context, kept, false};
    return archive_rewrite(archive, ARCHIVE_JOBS, filter_batch, &removal, err);
}
