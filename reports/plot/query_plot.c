/* A query's table as an SVG file: by its recipe, or by what its columns suggest. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "queries/sql.h"
#include "reports/plot/recipe.h"

/* Values further apart than this factor get a log axis. */
#define LOG_SPAN 1000

enum { MOST_PANELS = 8 };

/* A recipe, and the text that it was given on the way. */
struct draft {
    struct recipe recipe;
    struct text title, x_label, y_label;
};

static const char *spelt_out(const char *word)
{
    static const char *const spellings[][2] = {{"mpi", "MPI"},         {"p2p", "point-to-point"},
                                               {"cdf", "CDF"},         {"ccdf", "CCDF"},
                                               {"app", "application"}, {"apps", "applications"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(word, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return word;
}

void plot_describe_column(struct text *out, const char *name)
{
    size_t start = out->length;
    char *words = mem_strdup(name);
    for (char *rest = words; rest;) {
        const char *word = strsep(&rest, "_");
        text_add(out, spelt_out(word));
        if (rest)
            text_add(out, strcmp(word, "core") == 0 ? "-" : " ");
    }
    free(words);
    if (out->length > start)
        out->data[start] = (char)toupper((unsigned char)out->data[start]);
}

static bool holds_numbers(const struct table *table, const char *column)
{
    bool any = false;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (table_text(table, row, column))
            return false;
        any |= !isnan(table_number(table, row, column));
    }
    return any;
}

static bool rises(const struct table *table, const char *column)
{
    for (size_t row = 1; row < table_rows(table); row++) {
        if (table_number(table, row, column) <= table_number(table, row - 1, column))
            return false;
    }
    return true;
}

static struct plot_axis guess_axis(struct text *label, const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    double least = INFINITY, most = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        least = fmin(least, table_number(table, row, column->name));
        most = fmax(most, table_number(table, row, column->name));
    }
    plot_describe_column(label, column->name);
    return (struct plot_axis){text_get(label), column->unit,
                              .log = least > 0 && most / least > LOG_SPAN &&
                                     column->unit != UNIT_TIME};
}

/* The first column against the next one that holds numbers. */
static bool guess_recipe(struct draft *draft, const struct table *table)
{
    size_t value = table->column_count > 1;
    while (value < table->column_count && !holds_numbers(table, table->columns[value].name))
        value++;
    if (value == table->column_count)
        return false;
    struct recipe *recipe = &draft->recipe;
    recipe->keys[0] = value ? table->columns[0].name : NULL;
    recipe->series[0] =
        (struct recipe_series){table->columns[value].name, table->columns[value].name};
    recipe->x = guess_axis(&draft->x_label, table, 0);
    recipe->y = guess_axis(&draft->y_label, table, value);
    if (value && table_rows(table) > 1 && holds_numbers(table, recipe->keys[0])) {
        recipe->kind = rises(table, recipe->keys[0]) ? PLOT_LINES : PLOT_POINTS;
        return true;
    }
    struct plot_axis labels = {.label = recipe->x.label};
    recipe->kind = PLOT_BARS;
    recipe->x = recipe->y;
    recipe->y = labels;
    return true;
}

static void fit_distribution(struct draft *draft, const char *name,
                             const struct query_options *options, const struct table *table)
{
    struct recipe *recipe = &draft->recipe;
    const char *last = table->columns[table->column_count - 1].name;
    const char *whole = options->weight ? options->weight : "runs";
    bool of_runs = strcmp(whole, "runs") == 0;
    if (strcmp(name, "message-sizes") == 0) {
        if (options->view ? strcmp(options->view, "runs") == 0 : options->weight && of_runs)
            recipe->x.label = "A run's mean message size";
        else if (!options->weight)
            whole = "messages";
    } else if (of_runs && recipe->kind == PLOT_CDF) {
        whole = "jobs";
    }
    text_printf(&draft->y_label, "Share of %s at or %s", whole,
                recipe->kind == PLOT_CDF ? "below" : "above");
    recipe->y.label = text_get(&draft->y_label);
    if (strcmp(last, "ccdf") != 0)
        recipe->split = last;
}

static void add_key(struct recipe *recipe, const char *column)
{
    size_t i = 0;
    while (i + 1 < MOST_KEYS && recipe->keys[i] && strcmp(recipe->keys[i], column) != 0)
        i++;
    recipe->keys[i] = column;
}

/* Finds a place for the column that --by adds, which a table may also have by default. */
static void fit_group(struct draft *draft, const struct query_options *options,
                      const struct table *table)
{
    struct recipe *recipe = &draft->recipe;
    const char *group = recipe_column(table, options->by) ? options->by : NULL;
    const char *first = table->columns[0].name;
    if (!group && table_rows(table) && table_text(table, 0, first))
        group = first;
    if (!group || !recipe->series[0].column)
        return;
    if (!recipe->keys[0]) {
        recipe->keys[0] = group;
        plot_describe_column(&draft->y_label, group);
        if (recipe->kind != PLOT_LINES)
            recipe->y.label = text_get(&draft->y_label);
    } else if (recipe->kind == PLOT_BARS || recipe->kind == PLOT_STACKED) {
        add_key(recipe, group);
    }
}

/* A trend over groups that are not periods has nothing to join with a line. */
static void fit_trend(struct recipe *recipe, const struct table *table)
{
    if (recipe->x.unit != UNIT_TIME || recipe_column(table, "month") ||
        recipe_column(table, "quarter") || recipe_column(table, "year"))
        return;
    recipe->kind = PLOT_BARS;
    recipe->title = "The headline shares";
    recipe->x = recipe->y;
    recipe->y = (struct plot_axis){0};
}

static void add_to_title(struct text *title, size_t *parts, const char *lead, const char *value)
{
    if (!value || !*value)
        return;
    text_add(title, (*parts)++ ? ", " : ": ");
    text_printf(title, "%s%s", lead, value);
}

/* A file travels without its command line, so its title must say what it shows. */
static void write_title(struct draft *draft, const struct query_options *options,
                        const struct filter *filter, const struct table *table)
{
    struct text *title = &draft->title, choice = {0};
    size_t parts = 0;
    filter_describe(&choice, filter);
    text_add(title, draft->recipe.title);
    add_to_title(title, &parts, "", options->function);
    add_to_title(title, &parts, "sizes from ", options->min_size);
    add_to_title(title, &parts, "sizes up to ", options->max_size);
    add_to_title(title, &parts, "population ", options->population);
    add_to_title(title, &parts, "", choice.data);
    if (options->by && strcmp(options->by, "none") != 0)
        add_to_title(title, &parts, "by ", options->by);
    for (size_t i = 0; i < table->note_count; i++) {
        if (strcmp(table->notes[i], synthetic_note) == 0)
            text_add(title, " (synthetic data)");
    }
    draft->recipe.title = text_get(title);
    text_free(&choice);
}

/* Draws the rows that have `value` in the recipe's panel column. */
static size_t apply_to_panel(struct plot *plot, struct recipe recipe, const struct table *table,
                             const char *value)
{
    struct table part = {.columns = table->columns, .column_count = table->column_count};
    for (size_t at = 0; at < table->cell_count; at++) {
        if (strcmp(table_text(table, at / table->column_count, recipe.panel), value) == 0)
            *MEM_APPEND(part.cells, part.cell_count) = table->cells[at];
    }
    recipe.x.label = value;
    size_t left_out = recipe_apply(plot, &recipe, &part);
    free(part.cells);
    return left_out;
}

struct sheet {
    struct plot plots[MOST_PANELS];
    size_t count, left_out;
};

static void add_panels(struct sheet *sheet, const struct recipe *recipe, const struct table *table)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *value = table_text(table, row, recipe->panel);
        size_t place = 0;
        while (place < sheet->count && strcmp(sheet->plots[place].x.label, value) != 0)
            place++;
        if (place == MOST_PANELS)
            sheet->left_out++;
        else if (place == sheet->count)
            sheet->left_out += apply_to_panel(&sheet->plots[sheet->count++], *recipe, table, value);
    }
}

static void draw_file(struct text *out, const struct recipe *recipe, const struct table *table)
{
    struct sheet sheet = {0};
    if (recipe->panel && table_rows(table))
        add_panels(&sheet, recipe, table);
    else
        sheet.left_out = recipe_apply(&sheet.plots[sheet.count++], recipe, table);
    char **notes = mem_alloc(table->note_count + 1, sizeof *notes);
    for (size_t i = 0; i < table->note_count; i++)
        notes[i] = table->notes[i];
    notes[table->note_count] =
        mem_printf("The table has %zu more than the plot has room for.", sheet.left_out);
    plot_draw_file(out, sheet.plots, sheet.count, notes, table->note_count + (sheet.left_out > 0));
    free(notes[table->note_count]);
    free(notes);
    for (size_t i = 0; i < sheet.count; i++)
        plot_free(&sheet.plots[i]);
}

int plot_query(struct text *out, const char *name, const struct query_options *options,
               const struct filter *filter, const struct table *table, struct error *err)
{
    json_t *recipes = recipes_load();
    struct draft draft = {.recipe.title = name};
    bool known = recipe_find(&draft.recipe, recipes, name, table);
    int result = 0;
    fit_trend(&draft.recipe, table);
    if (known && (draft.recipe.kind == PLOT_CDF || draft.recipe.kind == PLOT_CCDF))
        fit_distribution(&draft, name, options, table);
    else if (known)
        fit_group(&draft, options, table);
    else if (table_rows(table) && !guess_recipe(&draft, table))
        result = error_set(err, "cannot plot '%s': no column after its first holds numbers", name);
    write_title(&draft, options, filter, table);
    if (result == 0)
        draw_file(out, &draft.recipe, table);
    text_free(&draft.title);
    text_free(&draft.x_label);
    text_free(&draft.y_label);
    json_decref(recipes);
    return result;
}
