#include "ingest/jobs/import.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/memory.h"
#include "ingest/jobs/load.h"

struct import {
    const struct config *config;
    const char *fields;
    struct job_loader *loader;
    bool incomplete;
};

static void report(const struct import *import, const struct job_reader *reader)
{
    const char *name = reader->input->name;
    char *summary = loader_summary(import->loader);
    struct text line = {0};
    escape_terminal(&line, name);
    text_printf(&line, " (%s): %s", reader->format ? reader->format->title : "empty", summary);
    if (reader->bad_rows)
        text_printf(&line, "; %s bad row%s left out", format_count((double)reader->bad_rows).text,
                    reader->bad_rows == 1 ? "" : "s");
    puts(text_get(&line));
    fflush(stdout);
    text_free(&line);
    free(summary);

    if (reader->calendar.met_local_time && !config_text(import->config, "site.timezone"))
        notice("%s: its times name no zone, and were read in this machine's (%s); --timezone names "
               "another",
               name, tzname[0]);
    if (reader->without_user)
        notice("%s: %s of its jobs name no user, so nothing keeps another user's run from joining "
               "them",
               name, format_count((double)reader->without_user).text);
    if (reader->tasks_without_id)
        notice("%s: no run can be joined to its %s array tasks until they are imported with the "
               "column JobIDRaw",
               name, format_count((double)reader->tasks_without_id).text);
}

static int import_fd(struct import *import, int fd, const char *name, struct error *err)
{
    struct input input;
    struct job_reader reader = {.input = &input,
                                .fields = import->fields,
                                .cluster = config_text(import->config, "ingest.cluster")};
    int result = input_from_fd(&input, fd, name, err);
    if (result == 0)
        result = loader_read(import->loader, &reader, err);
    if (result == 0 || (reader.records && !import->loader->failed))
        report(import, &reader);
    import->incomplete |= reader.bad_rows > 0;
    input_close(&input);
    return result;
}

/* A bad file does not stop the others. A failure of the database, or wrong usage, does. */
static int import_file(struct import *import, const char *path, struct error *err)
{
    int result;
    if (strcmp(path, "-") == 0) {
        result = import_fd(import, STDIN_FILENO, "standard input", err);
    } else {
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        result =
            fd < 0 ? error_errno(err, "cannot open %s", path) : import_fd(import, fd, path, err);
        if (fd >= 0)
            close(fd);
    }
    if (result == 0 || import->loader->failed || err->usage)
        return result;
    notice("%s", err->text);
    import->incomplete = true;
    return 0;
}

static int import_path(struct import *import, const char *path, struct error *err)
{
    struct dirent **entries;
    int count = strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return import_file(import, path, err);
    int result = 0;
    for (int i = 0; i < count; i++) {
        struct stat file;
        const char *name = entries[i]->d_name;
        char *inner = mem_printf("%s%s%s", path, string_ends_with(path, "/") ? "" : "/", name);
        if (result == 0 && name[0] != '.' && stat(inner, &file) == 0 && S_ISREG(file.st_mode))
            result = import_file(import, inner, err);
        free(inner);
        free(entries[i]);
    }
    free(entries);
    return result;
}

int jobs_import(const struct config *config, char *const *paths, const char *fields,
                struct error *err)
{
    struct import import = {.config = config, .fields = fields, .loader = loader_open(config, err)};
    int result = import.loader ? 0 : -1;
    tzset();
    for (; *paths && result == 0; paths++)
        result = import_path(&import, *paths, err);
    loader_close(import.loader);
    return result < 0 ? -1 : import.incomplete;
}
