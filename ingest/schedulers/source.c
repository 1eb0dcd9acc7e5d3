#include "ingest/schedulers/source.h"

#include <unistd.h>

FILE *source_scratch_file(struct error *err)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "mpicensus.XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd >= 0)
        unlink(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (!file)
        error_errno(err, "cannot make a scratch file in %s", g_get_tmp_dir());
    return file;
}

static int discard(void *context, const struct job_record *record, struct error *err)
{
    (void)context;
    (void)record;
    (void)err;
    return 0;
}

int source_load(const struct job_source *source, struct request *request, FILE *reply,
                int64_t *slurm_error, struct error *err)
{
    if (fflush(reply) != 0 || ferror(reply) || lseek(fileno(reply), 0, SEEK_SET) < 0)
        return error_errno(err, "cannot keep the reply of %s in a scratch file", source->name);
    struct input input;
    struct job_reader reader = {.input = &input, .sink = discard};
    int result = input_from_fd(&input, fileno(reply), source->name, err);
    if (result == 0)
        result =
            request->loader ? loader_read(request->loader, &reader, err) : reader_run(&reader, err);
    input_close(&input);
    request->records = reader.records;
    request->bad_rows = reader.bad_rows;
    request->without_user = reader.without_user;
    if (slurm_error)
        *slurm_error = reader.slurm_error;
    return result;
}
