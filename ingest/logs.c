#include "ingest/logs.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "ingest/copies.h"
#include "ingest/match.h"
#include "ingest/merge.h"
#include "ingest/spool.h"

bool logs_is_run_id(const char *text)
{
    return text[0] == 'r' && strspn(text + 1, "0123456789abcdef") == RUN_ID_LENGTH - 1 &&
           !text[RUN_ID_LENGTH];
}

void run_list_free(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        run_free(list->runs[i]);
    free(list->runs);
    *list = (struct run_list){0};
}

static int by_start(const void *left, const void *right)
{
    const struct run *a = *(struct run *const *)left;
    const struct run *b = *(struct run *const *)right;
    return a->started != b->started ? (a->started > b->started ? 1 : -1) : strcmp(a->id, b->id);
}

static void sort_runs(struct run_list *list)
{
    if (list->count > 1)
        qsort(list->runs, list->count, sizeof(struct run *), by_start);
}

static int add_run(struct run_list *list, struct parts parts, const char *id, struct error *err)
{
    struct run *run = merge_parts(parts, MERGE_WITH_EXTRAS, err);
    if (!run)
        return -1;
    memcpy(run->id, id, sizeof run->id);
    *MEM_APPEND(list->runs, list->count) = run;
    return 0;
}

struct files {
    struct stash *stash;
    struct map newest; /* from a record's id to the struct part * of its newest snapshot */
    const char *folder;
    int result;
    struct error *err;
};

static int keep_part(struct files *files, struct record *record, const struct text *text)
{
    struct part_owner owner = {record->user ? record->user : "unknown", NULL};
    struct part *part = part_new(files->stash, owner, record, text->data, text->length, files->err);
    if (!part)
        return -1;
    struct part **newest = map_add(&files->newest, part->id, RECORD_ID_LENGTH, NULL);
    bool newer = !*newest || part->sequence > (*newest)->sequence;
    part_free(newer ? *newest : part);
    if (newer)
        *newest = part;
    return 0;
}

static int read_file(struct files *files, const char *path)
{
    struct text text = {0};
    enum refusal refusal;
    struct record *record = NULL;
    int result = file_read(path, RECORD_BYTES_LIMIT, &text, files->err);
    if (result == 0 && !(record = record_parse(text.data, text.length, &refusal, files->err)))
        result = error_context(files->err, "%s is no valid record", path);
    if (record && record->kind == RECORD_NEWER)
        result = error_set(files->err, "%s has a newer format: upgrade mpicensus", path);
    if (record && record->kind == RECORD_PART)
        result = keep_part(files, record, &text);
    else
        record_free(record);
    text_free(&text);
    return result;
}

static void read_listed(void *context, enum spool_item item, const char *name,
                        const struct stat *status)
{
    struct files *files = context;
    if (item != SPOOL_WAITING || !S_ISREG(status->st_mode) || files->result < 0)
        return;
    char *path = mem_printf("%s/%s", files->folder, name);
    files->result = read_file(files, path);
    free(path);
}

static int read_path(struct files *files, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return read_file(files, path);
    files->folder = path;
    return spool_list(path, read_listed, files, files->err) < 0 ? -1 : files->result;
}

static int add_matches(struct parts parts, struct run_list *list, struct error *err)
{
    struct matches matches = match_parts(parts);
    struct map ids = MAP_OF(char);
    int result = 0;
    for (size_t i = 0; i < matches.count && result == 0; i++) {
        char id[RUN_ID_LENGTH + 1];
        bool unused = false;
        for (unsigned attempt = 0; !unused; attempt++) {
            match_run_id(matches.at[i], attempt, id);
            map_add(&ids, id, sizeof id, &unused);
        }
        result = add_run(list, matches.at[i], id, err);
    }
    map_free(&ids);
    free(matches.at);
    return result;
}

int logs_from_files(const char *const *paths, struct run_list *list, struct error *err)
{
    struct files files = {.stash = stash_new(NULL), .newest = MAP_OF(struct part *), .err = err};
    int result = 0;
    for (; *paths && result == 0; paths++)
        result = read_path(&files, *paths);
    struct parts parts = {0};
    for (size_t i = 0; i < files.newest.count; i++)
        parts_add(&parts, *(struct part **)map_value_at(&files.newest, i));
    if (result == 0)
        result = add_matches(parts, list, err);
    parts_free(&parts);
    map_free(&files.newest);
    stash_free(files.stash);
    sort_runs(list);
    return result;
}

static void swap_text(char **a, char **b)
{
    char *kept = *a;
    *a = *b;
    *b = kept;
}

/* What the job's record and the site's patterns have told the database. */
static void take_from_stored(struct run *run, struct run *stored)
{
    memcpy(run->id, stored->id, sizeof run->id);
    run->log = stored->log;
    run->core_hours = stored->core_hours;
    swap_text(&run->app, &stored->app);
    swap_text(&run->cluster, &stored->cluster);
    swap_text(&run->project, &stored->project);
    swap_text(&run->partition, &stored->partition);
}

struct run *logs_from_archive(const struct config *config, struct db *db, int64_t row,
                              struct error *err)
{
    struct run *stored = run_load(db, row, err);
    if (!stored)
        return NULL;
    struct log_finder finder = {.archive = archive_new(config), .stash = stash_new(NULL)};
    struct parts parts;
    struct run *run = NULL;
    if (log_find(&finder, stored->id, stored->log, &parts, err) == 0)
        run = merge_parts(parts, MERGE_WITH_EXTRAS, err);
    if (run)
        take_from_stored(run, stored);
    parts_free(&parts);
    text_free(&finder.batch);
    stash_free(finder.stash);
    archive_free(finder.archive);
    run_free(stored);
    return run;
}

struct search {
    const char *job_id; /* or NULL for any */
    struct run_list *list;
};

/* PBS users know the job 17.server as 17. */
static bool is_job(const char *job_id, const char *wanted)
{
    size_t length = strlen(wanted);
    return job_id && strncmp(job_id, wanted, length) == 0 &&
           (!job_id[length] || job_id[length] == '.');
}

static int add_if_wanted(void *context, struct log *log, struct error *err)
{
    const struct search *search = context;
    if (log->parts.count == 0)
        return 0;
    const struct record *record = part_record(log->parts.at[0], err);
    if (!record)
        return -1;
    if (search->job_id && !is_job(record->job_id, search->job_id))
        return 0;
    return add_run(search->list, log->parts, log->run_id, err);
}

int logs_from_user_copies(const struct config *config, const char *id, struct run_list *list,
                          struct error *err)
{
    bool by_run = id && logs_is_run_id(id);
    struct search search = {by_run ? NULL : id, list};
    struct log_reader reader = {.stash = stash_new(NULL),
                                .wanted = by_run ? id : NULL,
                                .visit = add_if_wanted,
                                .context = &search};
    int result = copies_read(config, &reader, err);
    stash_free(reader.stash);
    sort_runs(list);
    return result;
}
