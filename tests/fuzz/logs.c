/* The bytes are a batch of the archive. Each log in it must read the same when written again. */
#undef NDEBUG
#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "ingest/log.h"
#include "tests/fuzz/target.h"

static int keep_batch(void *all, const struct text *batch, struct error *err)
{
    (void)err;
    text_add_bytes(all, batch->data, batch->length);
    return 0;
}

static int write_log(void *writer, struct log *log, struct error *err)
{
    return log->note ? 0 : log_write(writer, log, err);
}

/* Returns whether all of `from` was read. */
static bool copy_logs(struct text *from, struct text *to)
{
    struct error err;
    struct log_writer writer = {.write = keep_batch, .context = to};
    struct log_reader reader = {.stash = stash_new(NULL), .visit = write_log, .context = &writer};
    int result = log_read(&reader, from->data, from->length, 1, &err);
    log_flush(&writer, &err);
    log_reader_end(&reader);
    stash_free(reader.stash);
    text_free(&writer.batch);
    return result == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text versions[3] = {0};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        text_add_bytes(&versions[i], data, i == 0 ? size : 0);
    copy_logs(&versions[0], &versions[1]);
    bool readable = copy_logs(&versions[1], &versions[2]);
    assert(readable && strcmp(versions[1].data, versions[2].data) == 0);
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        text_free(&versions[i]);
    return 0;
}
