/* A first pass over the archive finds what the database does not show: notes, the runs of a
 * restored file, and the logs of runs that have since been merged into others. The last always go,
 * since their records live on in the run that took them. The second pass takes the lines out. Both
 * read only the first line of a log whose run is in the database. */
#include "site/forget/logs.h"

#include <string.h>

#include "ingest/archive/log.h"

struct pass {
    struct db *db;
    const struct removals *removals;
    struct map *run_ids;
    struct map notes;         /* by their number among all logs */
    struct log_reader reader; /* has the head of the current log */
    int64_t number;           /* of that log */
    bool is_stored, is_removed;
};

static size_t line_length(const char *line, const char *end)
{
    const char *line_end = memchr(line, '\n', (size_t)(end - line));
    return (size_t)((line_end ? line_end + 1 : end) - line);
}

static int start_log(struct pass *pass, const char *line, size_t length, struct error *err)
{
    pass->number++;
    log_reader_end(&pass->reader);
    return log_read_head(&pass->reader, line, length, err);
}

static int consider_head(struct pass *pass, struct error *err)
{
    const char *run_id = pass->reader.log.run_id;
    int64_t unused;
    int found = db_integer(pass->db, db_query(pass->db, err, "db/store.sql#find_run", "s", run_id),
                           &unused, err);
    pass->is_stored = found > 0;
    if (found == 0 && pass->reader.missing == 0)
        map_add(pass->run_ids, run_id, strlen(run_id), NULL);
    return MIN(found, 0);
}

static int consider_record(struct pass *pass, const char *text, size_t length, struct error *err)
{
    const struct log *log = &pass->reader.log;
    struct record *record = record_parse(text, length, NULL, err);
    if (!record)
        return error_context(err, "a record in the archive");
    int64_t time_us = record->rank_count ? record->ranks[0].started_us : record->written_us;
    struct removable data = {.run_id = log->run_id,
                             .user = log->owner.user,
                             .job_id = record->run->job_id,
                             .cluster = log->owner.cluster,
                             .time = time_us / G_USEC_PER_SEC};
    bool is_covered = removals_cover(pass->removals, &data);
    if (is_covered && *log->run_id)
        map_add(pass->run_ids, log->run_id, strlen(log->run_id), NULL);
    else if (is_covered)
        map_add(&pass->notes, &pass->number, sizeof pass->number, NULL);
    record_free(record);
    return 0;
}

static int survey_line(struct pass *pass, const char *line, size_t length, struct error *err)
{
    if (*line != ' ')
        return start_log(pass, line, length, err) < 0 ? -1 : consider_head(pass, err);
    bool has_head = pass->reader.log.owner.user != NULL;
    return has_head && !pass->is_stored ? consider_record(pass, line, length, err) : 0;
}

static int survey_batch(void *context, char *bytes, size_t size, int64_t place, struct error *err)
{
    struct pass *pass = context;
    const char *end = bytes + size;
    if (place == ARCHIVE_GAP)
        log_reader_end(&pass->reader);
    for (const char *line = bytes; line < end; line += line_length(line, end))
        if (survey_line(pass, line, line_length(line, end), err) < 0)
            return -1;
    return 0;
}

static bool is_removed(const struct pass *pass)
{
    const char *run_id = pass->reader.log.run_id;
    return *run_id ? map_find(pass->run_ids, run_id, strlen(run_id)) != NULL
                   : map_find(&pass->notes, &pass->number, sizeof pass->number) != NULL;
}

static int filter_batch(void *context, GString *batch, struct error *err)
{
    struct pass *pass = context;
    /* Nobody can tell whose the records after damage are. */
    if (!batch) {
        pass->is_removed = true;
        return 1;
    }
    const char *end = batch->str + batch->len;
    size_t kept = 0;
    for (const char *line = batch->str; line < end;) {
        size_t length = line_length(line, end);
        if (*line != ' ') {
            if (start_log(pass, line, length, err) < 0)
                return -1;
            pass->is_removed = is_removed(pass);
        }
        if (!pass->is_removed) {
            memmove(batch->str + kept, line, length);
            kept += length;
        }
        line += length;
    }
    bool changed = kept < batch->len;
    g_string_truncate(batch, kept);
    return changed;
}

int forget_logs(struct archive *archive, struct db *db, const struct removals *removals,
                struct selection *selection, struct error *err)
{
    struct pass pass = {db, removals, &selection->run_ids, .notes = MAP_OF(bool)};
    int result = archive_scan(archive, ARCHIVE_RUNS, survey_batch, &pass, err);
    pass.number = 0;
    if (result == 0)
        result = archive_rewrite(archive, ARCHIVE_RUNS, filter_batch, &pass, err);
    log_reader_end(&pass.reader);
    map_free(&pass.notes);
    return result;
}
