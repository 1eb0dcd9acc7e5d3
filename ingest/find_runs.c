#include "ingest/find_runs.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "ingest/apps/apps.h"
#include "ingest/spool/spool.h"
#include "model/match.h"
#include "model/merge.h"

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

static void label_runs(const struct config *config, struct run_list *list)
{
    struct apps *apps = apps_load_readable(config);
    for (size_t i = 0; i < list->count; i++) {
        struct run *run = list->runs[i];
        struct app_label label = apps_label(apps, run->executable, run->script);
        run->app = pool_strdup(&run->pool, label.app);
        run->identified = label.identified;
    }
    apps_free(apps);
}

static int add_run(struct run_list *list, struct parts parts, const char *id, struct error *err)
{
    struct run *run = merge_with_extras(parts, id, err);
    if (run)
        *MEM_APPEND(list->runs, list->count) = run;
    return run ? 0 : -1;
}

struct files {
    struct part_cache *cache;
    struct map newest; /* from a record's id to the struct part * of its newest snapshot */
    const char *folder;
    int result;
    struct error *err;
};

static int keep_part(struct files *files, struct record *record, const GString *text)
{
    struct part_owner owner = {record->run->user ? record->run->user : "unknown", NULL};
    struct part *part = part_new(files->cache, owner, record, text->str, text->len, files->err);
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
    g_autoptr(GString) text = g_string_new(NULL);
    enum refusal refusal;
    struct record *record = NULL;
    int result = file_read(path, RECORD_BYTES_LIMIT, text, files->err);
    if (result == 0 && !(record = record_parse(text->str, text->len, &refusal, files->err)))
        result = error_context(files->err, "%s is no valid record", path);
    if (record && record->kind == RECORD_NEWER)
        result = error_set(files->err, "%s has a newer format: upgrade mpicensus", path);
    if (record && record->kind == RECORD_PART)
        return keep_part(files, record, text);
    record_free(record);
    return result;
}

static void read_listed(void *context, enum spool_item item, const char *name,
                        const struct stat *status)
{
    struct files *files = context;
    if (item != SPOOL_WAITING || !S_ISREG(status->st_mode) || files->result < 0)
        return;
    g_autofree char *path = g_strdup_printf("%s/%s", files->folder, name);
    files->result = read_file(files, path);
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

int runs_from_files(const struct config *config, const char *const *paths, struct run_list *list,
                    struct error *err)
{
    struct files files = {part_cache_new(NULL), MAP_OF(struct part *), .err = err};
    for (; *paths && files.result == 0; paths++)
        files.result = read_path(&files, *paths);
    struct parts parts = {0};
    for (size_t i = 0; i < files.newest.count; i++)
        parts_add(&parts, *(struct part **)map_value_at(&files.newest, i));
    int result = files.result < 0 ? -1 : add_matches(parts, list, err);
    parts_free(&parts);
    map_free(&files.newest);
    part_cache_free(files.cache);
    label_runs(config, list);
    sort_runs(list);
    return result;
}

static bool extends(const char *id, const char *start, const char *separators)
{
    size_t length = strlen(start);
    return id && strncmp(id, start, length) == 0 && (!id[length] || strchr(separators, id[length]));
}

/* PBS users know the job 17.server as 17, and an array's id stands for 17[0] or 17_0. */
static bool is_of_job(const struct run *run, const char *job_id)
{
    return extends(run->job_id, job_id, ".[") || extends(run->task, job_id, "_");
}

/* Returns 1 if the log is of that job, or `job_id` is NULL. */
static int is_log_of_job(const struct log *log, const char *job_id, struct error *err)
{
    if (log->parts.count == 0)
        return 0;
    const struct record *record = part_record(log->parts.at[0], err);
    return record ? !job_id || is_of_job(record->run, job_id) : -1;
}

struct part_search {
    const char *job_id; /* or NULL for any */
    struct map runs;    /* from a run's id to its struct parts */
    struct map taken;   /* a run's id followed by a record's */
};

static int take_part(void *context, struct log *log, struct error *err)
{
    struct part_search *search = context;
    int is_wanted = is_log_of_job(log, search->job_id, err);
    if (is_wanted <= 0)
        return is_wanted;
    /* While ingest renames a run's copies, a record may be there twice. */
    g_autofree char *key = g_strconcat(log->run_id, log->parts.at[0]->id, NULL);
    bool is_new;
    map_add(&search->taken, key, strlen(key), &is_new);
    if (is_new)
        parts_add(map_add(&search->runs, log->run_id, RUN_ID_LENGTH, NULL),
                  log->parts.at[--log->parts.count]);
    return 0;
}

static int read_unloaded(const struct config *config, struct unloaded_search where, const char *id,
                         struct run_list *list, struct error *err)
{
    bool by_run = id && is_run_id(id);
    struct part_search search = {by_run ? NULL : id, MAP_OF(struct parts), MAP_OF(bool)};
    struct log_reader reader = {part_cache_new(NULL), by_run ? id : NULL, .visit = take_part,
                                .context = &search};
    where.needle = id;
    unloaded_read(config, where, &reader);
    int result = 0;
    for (size_t i = 0; i < search.runs.count; i++) {
        struct parts *parts = map_value_at(&search.runs, i);
        struct matches matches = match_parts(*parts);
        if (result == 0)
            result = add_run(list, matches.at[0], map_key_at(&search.runs, i), err);
        free(matches.at);
        parts_free(parts);
    }
    map_free(&search.runs);
    map_free(&search.taken);
    part_cache_free(reader.cache);
    return result;
}

/* A run that loaded as partial may have gone on since, as a suspended job does. */
static void add_if_newer(struct run_list *list, struct run **unloaded)
{
    struct run *run = *unloaded;
    for (size_t i = 0; i < list->count; i++) {
        struct run *loaded = list->runs[i];
        if (strcmp(loaded->id, run->id) != 0)
            continue;
        if (!loaded->complete && run->seconds > loaded->seconds &&
            run->ranks_recorded >= loaded->ranks_recorded) {
            list->runs[i] = run;
            *unloaded = loaded;
        }
        return;
    }
    *MEM_APPEND(list->runs, list->count) = g_steal_pointer(unloaded);
}

int runs_not_loaded(const struct config *config, struct unloaded_search where, const char *id,
                    struct run_list *list, struct error *err)
{
    if (id && is_run_id(id) && list->count && list->runs[0]->complete)
        return 0;
    struct run_list found = {0};
    int result = read_unloaded(config, where, id, &found, err);
    if (found.count)
        label_runs(config, &found);
    for (size_t i = 0; i < found.count; i++) {
        found.runs[i]->is_unloaded = true;
        add_if_newer(list, &found.runs[i]);
    }
    run_list_free(&found);
    sort_runs(list);
    return result;
}

/* What the job's record and the site's patterns have told the database. */
static void take_from_stored(struct run *run, const struct run *stored)
{
    run->row = stored->row;
    run->log = stored->log;
    run->core_hours = stored->core_hours;
    run->gpu_hours = stored->gpu_hours;
    run->app = pool_strdup(&run->pool, stored->app);
    run->identified = stored->identified;
    if (stored->task)
        run->task = pool_strdup(&run->pool, stored->task);
    run->job_state = pool_strdup(&run->pool, stored->job_state);
    run->job_ended = stored->job_ended;
    run->cluster = pool_strdup(&run->pool, stored->cluster);
    run->project = pool_strdup(&run->pool, stored->project);
    run->partition = pool_strdup(&run->pool, stored->partition);
}

struct run *run_from_archive(const struct config *config, const struct run *stored,
                             struct error *err)
{
    g_autoptr(GString) batch = g_string_new(NULL);
    struct log_finder finder = {archive_new(config), part_cache_new(NULL), .batch = batch};
    struct parts parts;
    struct run *run = NULL;
    if (log_find(&finder, stored->id, stored->log, &parts, err) == 0)
        run = merge_with_extras(parts, stored->id, err);
    if (run)
        take_from_stored(run, stored);
    parts_free(&parts);
    part_cache_free(finder.cache);
    archive_free(finder.archive);
    return run;
}

struct search {
    const char *job_id; /* or NULL for any */
    struct run_list *list;
};

static int add_if_wanted(void *context, struct log *log, struct error *err)
{
    const struct search *search = context;
    int is_wanted = is_log_of_job(log, search->job_id, err);
    return is_wanted > 0 ? add_run(search->list, log->parts, log->run_id, err) : is_wanted;
}

int runs_from_user_copies(const struct config *config, const char *id, struct run_list *list,
                          struct error *err)
{
    bool by_run = id && is_run_id(id);
    struct search search = {by_run ? NULL : id, list};
    struct log_reader reader = {.cache = part_cache_new(NULL),
                                .wanted = by_run ? id : NULL,
                                .visit = add_if_wanted,
                                .context = &search};
    int result = copies_read(config, &reader, err);
    part_cache_free(reader.cache);
    label_runs(config, list);
    sort_runs(list);
    return result;
}
