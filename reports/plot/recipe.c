#include "reports/plot/recipe.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"

enum { DEFAULT_LABELS = 25, DEFAULT_COLUMNS = 200, MONTHS_A_QUARTER = 3 };

struct builder {
    struct plot *plot;
    const struct recipe *recipe;
    const struct table *table;
    struct map splits; /* from each value of the split column to its struct split */
};

struct split {
    double weight;
    size_t place; /* 0 for the heaviest */
};

/* What stands beside one label. */
struct bar_values {
    double values[MOST_SERIES];
    double spread;
};

const struct column *recipe_column(const struct table *table, const char *name)
{
    for (size_t i = 0; name && i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    }
    return NULL;
}

static void add_cell(struct text *out, const struct table *table, size_t row, const char *column)
{
    const struct cell *cell = table_cell(table, row, column);
    if (cell->type == CELL_NULL)
        text_add(out, "unknown");
    else
        table_describe_cell(out, cell, recipe_column(table, column)->unit);
}

static struct split *split_of(struct builder *builder, size_t row)
{
    struct text name = {0};
    add_cell(&name, builder->table, row, builder->recipe->split);
    struct split *split = map_add(&builder->splits, text_get(&name), name.length, NULL);
    text_free(&name);
    return split;
}

/* Makes a series for each of the `most` heaviest values of the split column. */
static void choose_splits(struct builder *builder, size_t most)
{
    const char *rank = builder->recipe->rank;
    for (size_t row = 0; row < table_rows(builder->table); row++) {
        struct split *split = split_of(builder, row);
        split->place = most;
        split->weight += rank ? fmax(table_number(builder->table, row, rank), 0) : 1;
    }
    for (size_t place = 0; place < most && place < builder->splits.count; place++) {
        struct split *best = NULL;
        const char *name = NULL;
        for (size_t i = 0; i < builder->splits.count; i++) {
            struct split *split = map_value_at(&builder->splits, i);
            if (split->place == most && (!best || split->weight > best->weight)) {
                best = split;
                name = map_key_at(&builder->splits, i);
            }
        }
        if (best)
            best->place = place;
        plot_series(builder->plot, name);
    }
}

/* The start of a period that is written as 2026, 2026-03 or 2026-Q1. */
static double period_start(const char *period)
{
    char *rest;
    int year = (int)strtol(period, &rest, 10), month = 1;
    const char *quarter = strchr(rest, 'Q');
    if (quarter)
        month += MONTHS_A_QUARTER * ((int)strtol(quarter + 1, NULL, 10) - 1);
    else if (*rest)
        month = (int)strtol(rest + 1, NULL, 10);
    return (double)clock_midnight(year, month, 1);
}

static void add_point(struct builder *builder, size_t row, size_t series)
{
    const struct recipe *recipe = builder->recipe;
    const struct table *table = builder->table;
    struct text period = {0};
    double x = table_number(table, row, recipe->keys[0]);
    if (recipe->x.unit == UNIT_TIME && recipe_column(table, recipe->keys[0])->unit != UNIT_TIME) {
        add_cell(&period, table, row, recipe->keys[0]);
        x = period_start(text_get(&period));
    }
    struct plot_mark *mark =
        plot_point(builder->plot, x, table_number(table, row, recipe->series[series].column));
    mark->label = period.data;
    if (recipe->spread && series == 0) {
        double spread = table_number(table, row, recipe->spread);
        mark->low = isnan(spread) ? NAN : fmax(mark->y - spread, 0);
        mark->high = mark->y + spread;
    }
}

static size_t add_curves(struct builder *builder)
{
    const struct recipe *recipe = builder->recipe;
    size_t rows = table_rows(builder->table);
    if (recipe->split) {
        choose_splits(builder, MOST_SERIES);
        for (size_t row = 0; row < rows; row++) {
            size_t place = split_of(builder, row)->place;
            if (place == MOST_SERIES)
                continue;
            plot_series(builder->plot, builder->plot->series[place]);
            add_point(builder, row, 0);
        }
        return builder->splits.count - builder->plot->series_count;
    }
    for (size_t series = 0; series < MOST_SERIES && recipe->series[series].column; series++) {
        plot_series(builder->plot, recipe->series[series].name);
        for (size_t row = 0; row < rows; row++)
            add_point(builder, row, series);
    }
    return 0;
}

/* Rows add up under one label only where the recipe pools them; otherwise twins are numbered. */
static struct bar_values *values_of(struct builder *builder, struct map *labels, size_t row)
{
    const struct recipe *recipe = builder->recipe;
    struct text label = {0};
    for (size_t i = 0; i < MOST_KEYS && recipe->keys[i]; i++) {
        if (i && table_cell(builder->table, row, recipe->keys[i])->type == CELL_NULL)
            continue;
        text_add(&label, i ? " \xc2\xb7 " : "");
        add_cell(&label, builder->table, row, recipe->keys[i]);
    }
    bool pooled = recipe->split || !recipe->series[0].column;
    if (!pooled && map_find(labels, text_get(&label), label.length))
        text_printf(&label, " (row %zu)", row + 1);
    struct bar_values *values = map_add(labels, text_get(&label), label.length, NULL);
    text_free(&label);
    return values;
}

static void gather_row(struct builder *builder, struct bar_values *bar, size_t row)
{
    const struct recipe *recipe = builder->recipe;
    bar->spread = recipe->spread ? table_number(builder->table, row, recipe->spread) : NAN;
    if (!recipe->series[0].column)
        bar->values[0]++;
    else if (recipe->split)
        bar->values[split_of(builder, row)->place] +=
            fmax(table_number(builder->table, row, recipe->series[0].column), 0);
    for (size_t i = 0; !recipe->split && i < MOST_SERIES && recipe->series[i].column; i++)
        bar->values[i] = table_number(builder->table, row, recipe->series[i].column);
}

static void name_series(struct builder *builder)
{
    const struct recipe *recipe = builder->recipe;
    if (recipe->split) {
        choose_splits(builder, MOST_SERIES - 1);
        if (builder->splits.count >= MOST_SERIES)
            plot_series(builder->plot, "Other");
        return;
    }
    for (size_t i = 0; i == 0 || (i < MOST_SERIES && recipe->series[i].column); i++)
        plot_series(builder->plot, recipe->series[i].name);
}

static void add_label(struct plot *plot, const char *label, const struct bar_values *bar)
{
    for (size_t series = 0; series < plot->series_count && series < MOST_SERIES; series++) {
        plot_series(plot, plot->series[series]);
        struct plot_mark *mark = plot_bar(plot, label, bar->values[series]);
        if (series || isnan(bar->spread))
            continue;
        mark->low = fmax(mark->value - bar->spread, 0);
        mark->high = fmin(mark->value + bar->spread, plot->x.unit == UNIT_FRACTION ? 1 : INFINITY);
    }
}

static size_t add_bars(struct builder *builder)
{
    const struct recipe *recipe = builder->recipe;
    size_t most = recipe->kind == PLOT_COLUMNS ? DEFAULT_COLUMNS : DEFAULT_LABELS;
    most = recipe->rows ? recipe->rows : most;
    struct map labels = MAP_OF(struct bar_values);
    name_series(builder);
    for (size_t row = 0; row < table_rows(builder->table); row++)
        gather_row(builder, values_of(builder, &labels, row), row);
    for (size_t i = 0; i < labels.count && i < most; i++)
        add_label(builder->plot, map_key_at(&labels, i), map_value_at(&labels, i));
    size_t left_out = labels.count > most ? labels.count - most : 0;
    map_free(&labels);
    return left_out;
}

static void add_one_row(struct plot *plot, const struct recipe *recipe, const struct table *table)
{
    for (size_t i = 0; table_rows(table) && i < MOST_SERIES && recipe->series[i].column; i++)
        plot_bar(plot, recipe->series[i].name, table_number(table, 0, recipe->series[i].column));
    plot->kind = PLOT_BARS;
}

static void add_cells(struct plot *plot, const struct recipe *recipe, const struct table *table)
{
    for (size_t row = 0; row < table_rows(table); row++)
        plot_cell(plot, table_number(table, row, recipe->keys[0]),
                  table_number(table, row, recipe->keys[1]),
                  table_number(table, row, recipe->series[0].column));
}

static struct plot_axis with_unit(struct plot_axis axis, const struct table *table,
                                  const char *column)
{
    if (axis.unit == UNIT_PLAIN)
        axis.unit = column ? recipe_column(table, column)->unit : UNIT_COUNT;
    return axis;
}

static void set_axes(struct plot *plot, const struct recipe *recipe, const struct table *table)
{
    const char *values = recipe->series[0].column;
    bool level = recipe->kind == PLOT_BARS || recipe->kind == PLOT_STACKED;
    plot->x = with_unit(recipe->x, table, level ? values : recipe->keys[0]);
    plot->y = with_unit(recipe->y, table, recipe->kind == PLOT_HEAT ? recipe->keys[1] : values);
    plot->shade = with_unit(recipe->shade, table, values);
}

size_t recipe_apply(struct plot *plot, const struct recipe *recipe, const struct table *table)
{
    struct builder builder = {plot, recipe, table, MAP_OF(struct split)};
    plot->kind = recipe->kind;
    plot->title = recipe->title;
    set_axes(plot, recipe, table);
    size_t left_out = 0;
    if (!recipe->keys[0])
        add_one_row(plot, recipe, table);
    else if (recipe->kind == PLOT_HEAT)
        add_cells(plot, recipe, table);
    else if (recipe->kind <= PLOT_POINTS)
        left_out = add_curves(&builder);
    else
        left_out = add_bars(&builder);
    map_free(&builder.splits);
    return left_out;
}
