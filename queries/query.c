/* Finds a question among the built-in ones and the site's, and adds the notes that all share. */
#include "queries/query.h"

#include "base/format.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "queries/answer.h"
#include "queries/site.h"
#include "queries/sql.h"

int query_list(const struct config *config, struct table *table, struct error *err)
{
    table_add_column(table, "query", UNIT_PLAIN);
    table_add_column(table, "answers", UNIT_PLAIN);
    for (const struct question *question = questions; question->name; question++) {
        table_add_text(table, question->name);
        table_add_text(table, question->answers);
    }
    return site_list(config, table, err);
}

static int refuse_name(const struct config *config, const char *name, struct error *err)
{
    struct table list = {0};
    struct suggestion suggestion = {.typed = name};
    int result = query_list(config, &list, err);
    for (size_t row = 0; row < table_rows(&list); row++)
        suggest_consider(&suggestion, table_text(&list, row, "query"));
    table_free(&list);
    if (result < 0)
        return -1;
    return error_usage(err, "there is no query '%s'%s", name,
                       suggestion.hint[0] ? suggestion.hint : "; 'mpicensus query' lists them");
}

/* Leaves either a built-in question in `request`, or the path of the site's file in `*path`. */
static int find_query(const struct config *config, const char *name,
                      const struct query_options *options, struct request *request, char **path,
                      struct error *err)
{
    const struct question *question = question_find(name);
    if (question)
        return request_read(request, question, options, err);
    if (!(*path = site_find(config, name)))
        return refuse_name(config, name, err);
    const char *option = request_first_option(options);
    return option ? error_usage(err, "the query %s does not take --%s", name, option) : 0;
}

int query_check(const struct config *config, const char *name, const struct query_options *options,
                struct error *err)
{
    struct request request = {0};
    char *path = NULL;
    int result = find_query(config, name, options, &request, &path, err);
    request_free(&request);
    free(path);
    return result;
}

static void note_nothing(const struct session *session, struct table *table, bool of_jobs)
{
    struct text words = {0};
    filter_describe(&words, &session->filter);
    if (session->facts.has_runs && !of_jobs)
        table_add_note(table, "The chosen runs have nothing to list here.");
    else if (words.length)
        table_add_note(table, "No %s match the filter: %s.", of_jobs ? "jobs" : "runs", words.data);
    else
        table_add_note(table, "The database has no %s yet.",
                       of_jobs ? "jobs that started" : "runs");
    text_free(&words);
}

static int add_common_notes(struct session *session, struct table *table, bool of_jobs,
                            struct error *err)
{
    struct db *db = session->db;
    bool empty = !table_rows(table);
    if (of_jobs ? empty && session->facts.has_job_records : empty || !session->facts.has_runs)
        note_nothing(session, table, of_jobs);
    else if (of_jobs && empty && !session->facts.has_runs)
        note_nothing(session, table, false);
    for (size_t i = 0; i < session->remarks.note_count; i++)
        table_add_note(table, "%s", session->remarks.notes[i]);
    int64_t synthetic = session->facts.synthetic;
    if (!synthetic && session->read_jobs &&
        db_integer(db, db_statement(db, "queries/session.sql#has_synthetic_jobs", err), &synthetic,
                   err) < 0)
        return -1;
    if (synthetic)
        table_add_note(table, "%s", synthetic_note);
    return 0;
}

static void keep_first(struct table *table, size_t limit)
{
    size_t rows = table_rows(table);
    if (!limit || rows <= limit)
        return;
    table_truncate(table, limit);
    table_add_note(table, "These are the first %s of %s rows.", format_count((double)limit).text,
                   format_count((double)rows).text);
}

int query_run(struct session *session, const char *name, const struct query_options *options,
              struct table *table, struct error *err)
{
    static const struct query_options defaults = {0};
    struct request request = {0};
    char *path = NULL;
    options = options ? options : &defaults;
    int result = find_query(session->config, name, options, &request, &path, err);
    if (result == 0)
        result = path ? site_run(session, path, table, err)
                      : answer_request(session, &request, table, err);
    if (result == 0) {
        keep_first(table, options->limit);
        result =
            add_common_notes(session, table, request.question && request.question->of_jobs, err);
    }
    request_free(&request);
    free(path);
    return result;
}
