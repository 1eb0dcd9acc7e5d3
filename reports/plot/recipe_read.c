/* Recipes from the sections of an INI file. */
#include <string.h>

#include "base/memory.h"
#include "reports/plot/recipe.h"

static const char *const kind_names[] = {
    [PLOT_LINES] = "lines",     [PLOT_STEPS] = "steps",     [PLOT_CDF] = "cdf",
    [PLOT_CCDF] = "ccdf",       [PLOT_POINTS] = "points",   [PLOT_BARS] = "bars",
    [PLOT_STACKED] = "stacked", [PLOT_COLUMNS] = "columns", [PLOT_HEAT] = "heat"};

json_t *recipes_load(void)
{
    return outline_load("reports/plot/recipes.ini");
}

static void read_text(const char **field, const json_t *section, const char *key, size_t index)
{
    const char *text = outline_text_at(section, key, index);
    if (text)
        *field = text;
}

static void read_axis(struct plot_axis *axis, const json_t *section, const char *name)
{
    read_text(&axis->label, section, name, 0);
    axis->log |= outline_says(section, "log", name);
    if (outline_says(section, "whole", name))
        axis->most = 1;
    if (outline_says(section, "dates", name))
        axis->unit = UNIT_TIME;
    if (outline_says(section, "bytes", name))
        axis->unit = UNIT_BYTES;
}

void recipe_read(struct recipe *recipe, const json_t *section)
{
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (outline_says(section, "kind", kind_names[i]))
            recipe->kind = (enum plot_kind)i;
    }
    read_text(&recipe->title, section, "title", 0);
    read_axis(&recipe->x, section, "x");
    read_axis(&recipe->y, section, "y");
    read_axis(&recipe->shade, section, "shade");
    for (size_t i = 0; i < MOST_KEYS; i++)
        read_text(&recipe->keys[i], section, "key", i);
    for (size_t i = 0; i < MOST_SERIES; i++) {
        read_text(&recipe->series[i].column, section, "series", i);
        recipe->series[i].name = recipe->series[i].name ? recipe->series[i].name : "";
        read_text(&recipe->series[i].name, section, "legend", i);
    }
    read_text(&recipe->split, section, "split", 0);
    read_text(&recipe->rank, section, "rank", 0);
    read_text(&recipe->spread, section, "spread", 0);
    read_text(&recipe->panel, section, "panel", 0);
    if (outline_text(section, "rows"))
        recipe->rows = outline_count(section, "rows");
}

static bool has_columns(const struct table *table, const json_t *section)
{
    static const char *const keys[] = {"key", "series", "split", "rank", "spread"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *column;
        for (size_t j = 0; (column = outline_text_at(section, keys[i], j)); j++) {
            if (!recipe_column(table, column))
                return false;
        }
    }
    return true;
}

bool recipe_find(struct recipe *recipe, const json_t *recipes, const char *query,
                 const struct table *table)
{
    const char *name;
    json_t *section;
    json_object_foreach((json_t *)recipes, name, section)
    {
        if (outline_says(section, "query", query) && has_columns(table, section)) {
            recipe_read(recipe, section);
            return true;
        }
    }
    return false;
}
