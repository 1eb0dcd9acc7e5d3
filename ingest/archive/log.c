#include "ingest/archive/log.h"

#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "model/fields.h"

/* Larger batches pack a little better, but each look-up unpacks a whole one. */
enum { BATCH_BYTES = 512 << 10, LOG_VERSION = 1 };

int log_flush(struct log_writer *writer, struct error *err)
{
    int result = writer->batch->len ? writer->write(writer->context, writer->batch, err) : 0;
    g_string_truncate(writer->batch, 0);
    return result;
}

static int end_line(struct log_writer *writer, struct error *err)
{
    g_string_append_c(writer->batch, '\n');
    return writer->batch->len >= BATCH_BYTES ? log_flush(writer, err) : 0;
}

static void add_member(GString *out, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    g_string_append_printf(out, ",\"%s\":", name);
    escape_json(out, value);
}

static void add_head(GString *out, const struct log *log)
{
    g_string_append_printf(out, "{\"format\":\"mpicensus-log\",\"version\":%d", LOG_VERSION);
    add_member(out, "run_id", log->run_id);
    add_member(out, "user", log->owner.user);
    add_member(out, "cluster", log->owner.cluster);
    if (log->parts.count && log->parts.at[0]->ambiguous)
        g_string_append(out, ",\"ambiguous\":true");
    g_string_append_printf(out, ",\"records\":%zu}", log->parts.count);
}

/* Records are indented, so that none can be read as a log's first line. Line breaks can become
 * spaces, since in valid JSON they are only white space. */
static int add_record(struct log_writer *writer, const char *text, size_t length, struct error *err)
{
    GString *out = writer->batch;
    size_t start = out->len;
    size_t mark = fields_mark_length(text, length);
    g_string_append_c(out, ' ');
    g_string_append_len(out, text + mark, (gssize)(length - mark));
    for (char *at = out->str + start; (at = strchr(at, '\n'));)
        *at = ' ';
    return end_line(writer, err);
}

int log_write(struct log_writer *writer, const struct log *log, struct error *err)
{
    add_head(writer->batch, log);
    int result = end_line(writer, err);
    for (size_t i = 0; i < log->parts.count && result == 0; i++) {
        const char *text = part_text(log->parts.at[i], err);
        result = text ? add_record(writer, text, log->parts.at[i]->length, err) : -1;
    }
    return result;
}

void log_reader_end(struct log_reader *reader)
{
    parts_free(&reader->log.parts);
    pool_free(&reader->names);
    reader->log = (struct log){0};
    reader->missing = 0;
}

static int visit_log(struct log_reader *reader, struct error *err)
{
    int result = reader->visit(reader->context, &reader->log, err);
    log_reader_end(reader);
    return result;
}

int log_read_head(struct log_reader *reader, const char *line, size_t length, struct error *err)
{
    struct fields in = {.kept = &reader->names, .err = err, .where = "the head of a log"};
    json_auto_t *head = fields_parse(&in, line, length);
    if (fields_integer(&in, head, "version", INT64_MAX, FIELD_REQUIRED) > LOG_VERSION)
        fields_fail(&in, REFUSED_INVALID, "a newer release wrote it: upgrade mpicensus");
    const char *run_id = fields_text(&in, head, "run_id", false);
    snprintf(reader->log.run_id, sizeof reader->log.run_id, "%s", run_id ? run_id : "");
    reader->log.owner.user = fields_text(&in, head, "user", true);
    reader->log.owner.cluster = fields_text(&in, head, "cluster", false);
    reader->ambiguous = json_is_true(json_object_get(head, "ambiguous"));
    reader->missing = fields_integer(&in, head, "records", INT64_MAX, FIELD_REQUIRED);
    return in.failed ? -1 : 0;
}

static int read_head(struct log_reader *reader, const char *line, size_t length, struct error *err)
{
    if (log_read_head(reader, line, length, err) < 0)
        return -1;
    if (reader->wanted && strcmp(reader->wanted, reader->log.run_id) != 0) {
        reader->missing = 0;
        return 0;
    }
    return reader->missing == 0 ? visit_log(reader, err) : 0;
}

static int read_record(struct log_reader *reader, const char *line, size_t length,
                       struct error *err)
{
    struct log *log = &reader->log;
    struct record *record = record_parse(line, length, NULL, err);
    if (!record)
        return error_context(err, "the log of %s", log->run_id);
    if (record->kind != (*log->run_id ? RECORD_PART : RECORD_NOTE)) {
        record_free(record);
        return error_set(err, "a log has a record of a newer release: upgrade mpicensus");
    }
    struct part *part = part_new(reader->cache, log->owner, record, line, length, err);
    if (!part)
        return -1;
    part->ambiguous = reader->ambiguous;
    parts_add(&log->parts, part);
    return --reader->missing == 0 ? visit_log(reader, err) : 0;
}

int log_read(void *context, char *bytes, size_t length, int64_t place, struct error *err)
{
    struct log_reader *reader = context;
    int result = 0;
    /* The records after a gap may be those of another log. */
    if (place == ARCHIVE_GAP)
        log_reader_end(reader);
    for (char *line = bytes, *end; result == 0 && line < bytes + length; line = end + 1) {
        end = memchr(line, '\n', (size_t)(bytes + length - line));
        end = end ? end : bytes + length;
        size_t line_length = (size_t)(end - line);
        if (*line == ' ') {
            result = reader->missing ? read_record(reader, line + 1, line_length - 1, err) : 0;
            continue;
        }
        log_reader_end(reader);
        reader->log.place = place;
        if (!reader->wanted || memmem(line, line_length, reader->wanted, strlen(reader->wanted)))
            result = read_head(reader, line, line_length, err);
    }
    return result;
}

static int take_parts(void *context, struct log *log, struct error *err)
{
    (void)err;
    struct parts *parts = context;
    parts_free(parts);
    *parts = log->parts;
    log->parts = (struct parts){0};
    return 0;
}

static int fetch_batch(struct log_finder *finder, int64_t place, struct error *err)
{
    if (place == finder->place)
        return 0;
    finder->place = 0;
    finder->next_place = place;
    if (archive_read(finder->archive, ARCHIVE_RUNS, &finder->next_place, finder->batch, err) < 0)
        return -1;
    finder->place = place;
    return 0;
}

int log_find(struct log_finder *finder, const char *run_id, int64_t place, struct parts *parts,
             struct error *err)
{
    *parts = (struct parts){0};
    struct log_reader reader = {
        .cache = finder->cache, .wanted = run_id, .visit = take_parts, .context = parts};
    int result;
    do {
        result = fetch_batch(finder, place, err);
        if (result == 0)
            result = log_read(&reader, finder->batch->str, finder->batch->len, place, err);
        place = finder->next_place;
    } while (result == 0 && reader.missing);
    log_reader_end(&reader);
    if (result == 0 && parts->count)
        return 0;
    parts_free(parts);
    if (result == 0)
        error_set(err, "%s does not hold it", archive_path(finder->archive));
    return error_context(err, "no log of run %s", run_id);
}
