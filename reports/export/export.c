#include "reports/export/export.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/suggest.h"
#include "queries/sql.h"
#include "reports/export/pseudonym.h"

static char *const all_views[] = {"runs", "calls", "sizes", "counters", "jobs", NULL};

/* The text that an anonymous export keeps. Any other is hashed, so a new column cannot leak. */
static const char *const public_columns[] = {
    "run_id",  "cluster",         "partition",       "job_id",         "task",  "leader",
    "status",  "state",           "field",           "function",       "class", "event",
    "library", "library_version", "thread_required", "thread_provided"};

struct exporter {
    const struct export_options *options;
    struct db *db;
    struct pseudonyms *pseudonyms; /* or NULL */
    int64_t synthetic;             /* whether the database has any such data */
};

struct sheet {
    sqlite3_stmt *rows;
    int column_count;
    bool *is_private;
    int app, identified; /* columns; -1 if there are none */
    struct text line;
};

static int check_views(char *const *views, struct error *err)
{
    for (; *views; views++) {
        struct suggestion suggestion = {.typed = *views};
        char *const *known = all_views;
        for (; *known && strcmp(*known, *views) != 0; known++)
            suggest_consider(&suggestion, *known);
        if (!*known)
            return error_usage(err, "there is no view '%s' to export%s", *views,
                               *suggestion.hint
                                   ? suggestion.hint
                                   : "; there are runs, calls, sizes, counters and jobs");
    }
    return 0;
}

static int choose_rows(struct db *db, const struct filter *filter, struct error *err)
{
    struct text list = {0};
    for (const char *const *name = filter->names[FILTER_CLUSTER]; *name; name++) {
        text_add(&list, list.length ? "," : "[");
        escape_json(&list, *name);
    }
    if (list.length)
        text_add(&list, "]");
    int64_t last = filter->to ? filter->to - 1 : INT64_MAX;
    int result = db_script(db, "reports/export/export.sql#views", err);
    if (result == 0)
        result = db_finish(db,
                           db_query(db, err, "reports/export/export.sql#choose", "lls",
                                    filter->from, last, list.data),
                           err);
    text_free(&list);
    return result;
}

static bool is_public(const char *column)
{
    for (size_t i = 0; i < COUNT_OF(public_columns); i++)
        if (strcmp(column, public_columns[i]) == 0)
            return true;
    return false;
}

static int open_sheet(const struct exporter *exporter, const char *view, struct sheet *sheet,
                      struct error *err)
{
    char *name = mem_printf("reports/export/export.sql#%s", view);
    sheet->rows = db_statement(exporter->db, name, err);
    free(name);
    if (!sheet->rows)
        return -1;
    bool is_detail = strcmp(view, "runs") != 0 && strcmp(view, "jobs") != 0;
    sheet->column_count = sqlite3_column_count(sheet->rows) - (is_detail && !exporter->synthetic);
    sheet->is_private = mem_alloc((size_t)sheet->column_count, sizeof(bool));
    for (int i = 0; i < sheet->column_count; i++) {
        const char *column = sqlite3_column_name(sheet->rows, i);
        sheet->is_private[i] = exporter->pseudonyms && !is_public(column);
        sheet->app = strcmp(column, "app") == 0 ? i : sheet->app;
        sheet->identified = strcmp(column, "identified") == 0 ? i : sheet->identified;
    }
    return 0;
}

/* A pattern's name for an application is public; the name of a user's own file is not. */
static void add_text(const struct exporter *exporter, struct sheet *sheet, int column)
{
    const char *text = db_column_text(sheet->rows, column);
    bool is_known_app = column == sheet->app && sqlite3_column_int(sheet->rows, sheet->identified);
    struct pseudonym pseudonym;
    if (sheet->is_private[column] && !is_known_app) {
        pseudonym =
            pseudonym_of(exporter->pseudonyms, sqlite3_column_name(sheet->rows, column), text);
        text = pseudonym.text;
    }
    (exporter->options->json_lines ? escape_json : escape_csv)(&sheet->line, text);
}

static void add_value(const struct exporter *exporter, struct sheet *sheet, int column)
{
    int type = sqlite3_column_type(sheet->rows, column);
    if (type == SQLITE_TEXT)
        add_text(exporter, sheet, column);
    else if (type == SQLITE_INTEGER)
        text_add(&sheet->line, db_column_text(sheet->rows, column));
    else if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(sheet->rows, column)))
        text_add(&sheet->line, format_exact(sqlite3_column_double(sheet->rows, column)).text);
    else if (exporter->options->json_lines)
        text_add(&sheet->line, "null");
}

static void write_row(const struct exporter *exporter, struct sheet *sheet, FILE *out)
{
    bool json = exporter->options->json_lines;
    text_clear(&sheet->line);
    text_add(&sheet->line, json ? "{" : "");
    for (int i = 0; i < sheet->column_count; i++) {
        if (i)
            text_add_char(&sheet->line, ',');
        if (json) {
            escape_json(&sheet->line, sqlite3_column_name(sheet->rows, i));
            text_add_char(&sheet->line, ':');
        }
        add_value(exporter, sheet, i);
    }
    text_add(&sheet->line, json ? "}\n" : "\n");
    fwrite(sheet->line.data, 1, sheet->line.length, out);
}

/* Returns the number of rows. It stops at a failure to write, which the caller finds in `out`. */
static int64_t write_view(const struct exporter *exporter, const char *view, FILE *out,
                          struct error *err)
{
    struct sheet sheet = {.app = -1, .identified = -1};
    struct progress progress = progress_start("Exporting rows", 0);
    int64_t count = 0;
    int result = open_sheet(exporter, view, &sheet, err);
    for (int i = 0; i < sheet.column_count && !exporter->options->json_lines; i++)
        fprintf(out, "%s%c", sqlite3_column_name(sheet.rows, i),
                i + 1 < sheet.column_count ? ',' : '\n');
    while (result >= 0 && !ferror(out) && (result = db_step(exporter->db, sheet.rows, err)) > 0) {
        write_row(exporter, &sheet, out);
        if (out != stdout)
            progress_update(&progress, count);
        count++;
    }
    progress_end(&progress);
    free(sheet.is_private);
    text_free(&sheet.line);
    return result < 0 ? -1 : count;
}

/* The file gets its name only when it is whole. */
static int write_file(const struct exporter *exporter, const char *view, struct error *err)
{
    const struct export_options *options = exporter->options;
    char *path =
        mem_printf("%s/%s.%s", options->folder, view, options->json_lines ? "jsonl" : "csv");
    char *draft = mem_printf("%s.%ld.tmp", path, (long)getpid());
    FILE *out = fopen(draft, "wxe");
    int64_t count =
        out ? write_view(exporter, view, out, err) : error_errno(err, "cannot write %s", path);
    if (out) {
        bool failed = ferror(out);
        failed |= fclose(out) != 0;
        if (count >= 0 && (failed || rename(draft, path) < 0))
            count = error_errno(err, "cannot write %s", path);
        unlink(draft);
    }
    if (count >= 0)
        printf("%s: %s row%s\n", path, format_count((double)count).text, count == 1 ? "" : "s");
    free(draft);
    free(path);
    return count < 0 ? -1 : 0;
}

static int write_all(struct exporter *exporter, struct error *err)
{
    const struct export_options *options = exporter->options;
    struct db *db = exporter->db;
    if (choose_rows(db, options->filter, err) < 0 || db_begin(db, err) < 0 ||
        db_integer(db, db_statement(db, "queries/sql.sql#synthetic", err), &exporter->synthetic,
                   err) < 0)
        return -1;
    if (exporter->synthetic)
        notice("%s", synthetic_note);
    if (!options->folder)
        return write_view(exporter, *options->views ? *options->views : "runs", stdout, err) < 0
                   ? -1
                   : 0;
    int result = file_make_folders(options->folder, ACCESSPERMS, err);
    for (char *const *view = *options->views ? options->views : all_views; *view && result == 0;
         view++)
        result = write_file(exporter, *view, err);
    return result;
}

int export_views(const struct config *config, const struct export_options *options,
                 struct error *err)
{
    if (check_views(options->views, err) < 0)
        return -1;
    if (!options->folder && options->views[0] && options->views[1])
        return error_usage(err, "several views need a folder: --out DIR");
    struct exporter exporter = {.options = options};
    if (options->salt_file && !(exporter.pseudonyms = pseudonyms_open(options->salt_file, err)))
        return -1;
    exporter.db = db_open(config_text(config, "site.db"), DB_READ, err);
    int result = exporter.db ? write_all(&exporter, err) : -1;
    db_close(exporter.db);
    pseudonyms_close(exporter.pseudonyms);
    return result;
}
