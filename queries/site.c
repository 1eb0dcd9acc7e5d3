#include "queries/site.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"
#include "base/memory.h"
#include "db/run.h"
#include "queries/answer.h"
#include "queries/choice.h"
#include "queries/sql.h"

enum { MOST_FILE_BYTES = 1 << 20 };

static const char SUFFIX[] = ".sql";

char *site_find(const struct config *config, const char *name)
{
    if (strchr(name, '/'))
        return NULL;
    char *path = mem_printf("%s/%s%s", config_text(config, "query.folder"), name, SUFFIX);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static int is_query_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && string_ends_with(entry->d_name, SUFFIX);
}

/* A file that cannot be read is listed with the reason, so that it hides no other. */
static void add_description(struct table *table, const char *path)
{
    struct error err = {0};
    char *text = file_read_text(path, MOST_FILE_BYTES, &err);
    char *line = text ? string_trim(text) : err.text;
    line[strcspn(line, "\n")] = '\0';
    if (!text)
        table_add_text(table, line);
    else
        table_add_text(table, string_starts_with(line, "--") ? string_trim(line + 2) : NULL);
    free(text);
}

int site_list(const struct config *config, struct table *table, struct error *err)
{
    const char *folder = config_text(config, "query.folder");
    struct dirent **entries;
    int count = scandir(folder, &entries, is_query_file, alphasort);
    if (count < 0) {
        bool optional =
            errno == ENOENT && config_layer_of(config, "query.folder") == CONFIG_DEFAULT;
        return optional ? 0 : error_errno(err, "cannot list the queries in %s", folder);
    }
    for (int i = 0; i < count; i++) {
        char *name = entries[i]->d_name;
        char *path = mem_printf("%s/%s", folder, name);
        name[strlen(name) - strlen(SUFFIX)] = '\0';
        if (question_find(name)) {
            table_add_note(table, "%s is not used, because a built-in query has its name.", path);
        } else {
            table_add_text(table, name);
            add_description(table, path);
        }
        free(path);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static int filter_views(struct session *session, struct error *err)
{
    struct text words = {0};
    filter_describe(&words, &session->filter);
    bool filtered = words.length;
    text_free(&words);
    if (session->read_jobs && choice_prepare_jobs(session, false, err) < 0)
        return -1;
    return filtered ? db_script(session->db, "queries/site.sql#filter_views", err) : 0;
}

static int add_notes(struct session *session, const char *sql, struct table *table,
                     struct error *err)
{
    struct db *db = session->db;
    int64_t pruned = 0;
    if ((strcasestr(sql, "calls") || strcasestr(sql, "sizes")) &&
        db_integer(db, db_query(db, err, "queries/site.sql#pruned_runs", "i", RUN_PRUNED), &pruned,
                   err) < 0)
        return -1;
    if (pruned)
        table_add_note(table, "The views calls and sizes lack the runs that have been pruned: %s.",
                       format_count((double)pruned).text);
    if (session->filter.production)
        answer_note_production(table, session, session->read_jobs);
    return 0;
}

int site_run(struct session *session, const char *path, struct table *table, struct error *err)
{
    char *sql = file_read_text(path, MOST_FILE_BYTES, err);
    if (!sql)
        return -1;
    session->read_jobs = strcasestr(sql, "jobs");
    int result = filter_views(session, err);
    sqlite3_stmt *rows = result < 0 ? NULL : sql_prepare_reading(session->db, sql, err);
    if (!rows || sql_fill_table(session->db, rows, table, err) < 0) {
        err->usage = false;
        result = error_context(err, "%s", path);
    }
    sqlite3_finalize(rows);
    if (result == 0)
        result = add_notes(session, sql, table, err);
    free(sql);
    return result;
}
