#include "reports/yearly/answers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "queries/sql.h"
#include "reports/outline.h"
#include "reports/template.h"

enum { LISTED_ROWS = 12 };

/* A set of runs to ask about. */
struct scope {
    const char *name; /* as in questions.ini; NULL for the report's own runs */
    struct filter filter;
};

struct table *answers_table(struct answers *answers, const char *name)
{
    return map_add(&answers->tables, name, strlen(name), NULL);
}

static void replace_names(struct answers *answers, struct table *table, size_t index)
{
    const char *column = table->columns[index].name;
    struct map *numbers = map_add(&answers->aliases, column, strlen(column), NULL);
    numbers->value_size = sizeof(size_t);
    for (size_t row = 0; row < table_rows(table); row++) {
        struct cell *cell = &table->cells[row * table->column_count + index];
        if (cell->type != CELL_TEXT)
            continue;
        size_t *number = map_add(numbers, cell->text, strlen(cell->text), NULL);
        *number = *number ? *number : numbers->count;
        free(cell->text);
        cell->text = mem_printf("%s #%zu", column, *number);
    }
}

static void anonymise(struct answers *answers, struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *column = table->columns[i].name;
        if (strcmp(column, "user") == 0 || strcmp(column, "project") == 0)
            replace_names(answers, table, i);
    }
}

/* Most notes explain columns, which captions do here. These say that figures lack something. */
static bool is_caveat(const struct answers *answers, const char *note)
{
    if (string_starts_with(note, "There is no "))
        return !answers->anonymise; /* it quotes a name of the filter */
    return string_starts_with(note, "This is incomplete") ||
           string_starts_with(note, "Left out because");
}

static void read_notes(struct answers *answers, const struct table *table,
                       const struct scope *scope)
{
    for (size_t i = 0; i < table->note_count; i++) {
        const char *note = table->notes[i];
        answers->facts.synthetic |= strcmp(note, synthetic_note) == 0;
        if (!scope->name && is_caveat(answers, note))
            map_add(&answers->caveats, note, strlen(note), NULL);
    }
}

static bool applies(const struct answers *answers, const json_t *question,
                    const struct scope *scope)
{
    if (scope->name ? !outline_says(question, "of", scope->name)
                    : outline_text(question, "of") != NULL)
        return false;
    if (outline_says(question, "needs", answers->facts.has_job_records ? "no jobs" : "jobs"))
        return false;
    return !answers->anonymise || !outline_says(question, "needs", "names");
}

static int ask(struct session *session, const json_t *question, struct table *table,
               struct error *err)
{
    struct query_options options = {.view = outline_text(question, "view"),
                                    .by = outline_text(question, "by"),
                                    .weight = outline_text(question, "weight"),
                                    .at = outline_text(question, "at"),
                                    .population = outline_text(question, "population"),
                                    .function = outline_text(question, "function"),
                                    .order = outline_text(question, "order"),
                                    .faster = outline_text(question, "faster"),
                                    .min_size = outline_text(question, "min_size"),
                                    .max_size = outline_text(question, "max_size"),
                                    .points = outline_count(question, "points"),
                                    .limit = outline_count(question, "limit")};
    return query_run(session, outline_text(question, "query"), &options, table, err);
}

static int ask_all(struct answers *answers, struct session *session, const struct scope *scope,
                   struct error *err)
{
    const char *name;
    json_t *question;
    json_object_foreach(answers->questions, name, question)
    {
        struct table *table = answers_table(answers, name);
        if (!applies(answers, question, scope))
            continue;
        if (ask(session, question, table, err) < 0)
            return error_context(err, "cannot work out %s", name);
        read_notes(answers, table, scope);
        if (answers->anonymise)
            anonymise(answers, table);
    }
    return 0;
}

/* Returns 1 if the scope has runs. Without any, its answers stay empty. */
static int compare_with(struct answers *answers, const struct config *config,
                        const struct scope *scope, struct error *err)
{
    struct session *session = session_open(config, &scope->filter, err);
    if (!session)
        return -1;
    int result = session_facts(session).has_runs;
    if (result && ask_all(answers, session, scope, err) < 0)
        result = -1;

    session_close(session);
    return result;
}

int answers_gather(struct answers *answers, const struct config *config,
                   const struct filter *filter, struct error *err)
{
    answers->questions = outline_load("reports/yearly/questions.ini");
    answers->tables = MAP_OF(struct table);
    answers->aliases = MAP_OF(struct map);
    answers->caveats = MAP_OF(bool);
    answers->session = session_open(config, filter, err);
    if (!answers->session || session_expect_many(answers->session, err) < 0)
        return -1;
    answers->facts = session_facts(answers->session);
    if (ask_all(answers, answers->session, &(struct scope){0}, err) < 0)
        return -1;
    const struct table *overview = answers_table(answers, "overview");
    answers->in_seconds = table_rows(overview) && table_number(overview, 0, "core_hours") < 1;
    answers->one_run = table_rows(overview) && table_number(overview, 0, "runs") == 1;

    struct scope production = {.name = "production", .filter = *filter};
    production.filter.production = true;
    if (!filter->production && compare_with(answers, config, &production, err) < 0)
        return -1;

    /* A period of more than a year would overlap the one before. */
    struct scope before = {.name = "year before", .filter = *filter};
    if (!filter_year_before(&before.filter) || before.filter.to > filter->from)
        return 0;
    return compare_with(answers, config, &before, err) < 0 ? -1 : 0;
}

void answers_free(struct answers *answers)
{
    for (size_t i = 0; i < answers->tables.count; i++)
        table_free(map_value_at(&answers->tables, i));
    for (size_t i = 0; i < answers->aliases.count; i++)
        map_free(map_value_at(&answers->aliases, i));
    map_free(&answers->tables);
    map_free(&answers->aliases);
    map_free(&answers->caveats);
    json_decref(answers->questions);
    session_close(answers->session);
}

double answers_factor(const struct answers *answers, const char *column)
{
    return answers->in_seconds && string_ends_with(column, "core_hours") ? SECONDS_PER_HOUR : 1;
}

static json_t *row_value(const struct answers *answers, const struct table *table, size_t row)
{
    if (row >= table_rows(table))
        return json_null();
    json_t *some = json_object();
    json_t *values = json_pack("{so}", "some", some);
    for (size_t i = 0; i < table->column_count; i++) {
        const char *column = table->columns[i].name;
        const char *text = table_text(table, row, column);
        double number = table_number(table, row, column) * answers_factor(answers, column);
        json_object_set_new(values, column, text ? template_string(text) : template_number(number));
        json_object_set_new(some, column, json_boolean(number > 0));
    }
    return values;
}

static json_t *first_rows(const struct answers *answers, const struct table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table_rows(table) && row < LISTED_ROWS; row++)
        json_array_append_new(rows, row_value(answers, table, row));
    return rows;
}

static json_t *picked_row(const struct answers *answers, const struct table *table, const char *key)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *text = table_text(table, row, table->columns[0].name);
        if (text && strcmp(text, key) == 0)
            return row_value(answers, table, row);
    }
    return json_null();
}

static json_t *answer_value(const struct answers *answers, const struct table *table,
                            const json_t *question)
{
    size_t count = table_rows(table);
    if (!count)
        return json_null();
    json_t *value =
        json_pack("{sI so so so}", "count", (json_int_t)count, "rows", first_rows(answers, table),
                  "first", row_value(answers, table, 0), "second", row_value(answers, table, 1));
    const char *key;
    for (size_t i = 0; (key = outline_text_at(question, "pick", i)); i++)
        json_object_set_new(value, key, picked_row(answers, table, key));
    return value;
}

json_t *answers_values(const struct answers *answers)
{
    json_t *values = json_object();
    for (size_t i = 0; i < answers->tables.count; i++) {
        const char *name = map_key_at(&answers->tables, i);
        json_object_set_new(values, name,
                            answer_value(answers, map_value_at(&answers->tables, i),
                                         json_object_get(answers->questions, name)));
    }
    return values;
}

/* A CSV file travels without the page, so it must say for itself that it is synthetic. */
static void render_csv(struct text *out, const struct table *table, bool synthetic)
{
    size_t width = table->column_count + synthetic;
    struct table view = {mem_alloc(width, sizeof *view.columns), width,
                         mem_alloc(width * table_rows(table), sizeof *view.cells),
                         .cell_count = width * table_rows(table)};
    for (size_t i = 0; i < width; i++) {
        bool own = i < table->column_count;
        view.columns[i] = own ? table->columns[i] : (struct column){"data", UNIT_PLAIN};
        for (size_t row = 0; row < table_rows(table); row++)
            view.cells[row * width + i] = own ? table->cells[row * table->column_count + i]
                                              : (struct cell){CELL_TEXT, .text = "synthetic"};
    }
    table_render(out, &view, TABLE_CSV);
    free(view.columns);
    free(view.cells);
}

static int write_csv(const struct table *table, bool synthetic, const char *path, struct error *err)
{
    if (!table_rows(table))
        return unlink(path) < 0 && errno != ENOENT ? error_errno(err, "cannot remove %s", path) : 0;
    struct text csv = {0};
    render_csv(&csv, table, synthetic);
    int result = file_write(path, csv.data, csv.length, 0666, err);
    text_free(&csv);
    return result;
}

int answers_write(const struct answers *answers, const char *folder, struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < answers->tables.count && result == 0; i++) {
        char *path = mem_printf("%s/%s.csv", folder, (const char *)map_key_at(&answers->tables, i));
        result = write_csv(map_value_at(&answers->tables, i), answers->facts.synthetic, path, err);
        free(path);
    }
    return result;
}
