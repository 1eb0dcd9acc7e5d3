/* The bytes are a batch of the archive. Each log in it must read the same when written again. */
#undef NDEBUG
#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "ingest/archive/log.h"
#include "tests/fuzz/target.h"

static int keep_batch(void *all, const GString *batch, struct error *err)
{
    (void)err;
    g_string_append_len(all, batch->str, (gssize)batch->len);
    return 0;
}

static int write_log(void *writer, struct log *log, struct error *err)
{
    return log_write(writer, log, err);
}

/* Returns whether all of `from` was read. */
static bool copy_logs(GString *from, GString *to)
{
    struct error err;
    struct log_writer writer = {.write = keep_batch, .context = to, .batch = g_string_new(NULL)};
    struct log_reader reader = {
        .cache = part_cache_new(NULL), .visit = write_log, .context = &writer};
    int result = log_read(&reader, from->str, from->len, 1, &err);
    log_flush(&writer, &err);
    log_reader_end(&reader);
    part_cache_free(reader.cache);
    g_string_free(writer.batch, TRUE);
    return result == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) given = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    copy_logs(given, first);
    bool readable = copy_logs(first, second);
    assert(readable && strcmp(first->str, second->str) == 0);
    return 0;
}
