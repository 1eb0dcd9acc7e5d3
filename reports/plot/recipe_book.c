#include <ini.h>
#include <string.h>

#include "base/asset.h"
#include "base/memory.h"
#include "reports/plot/recipe.h"

#define RECIPES "reports/plot/recipes.ini"

static const char *const kind_names[] = {
    [PLOT_LINES] = "lines",     [PLOT_STEPS] = "steps",     [PLOT_CDF] = "cdf",
    [PLOT_CCDF] = "ccdf",       [PLOT_POINTS] = "points",   [PLOT_BARS] = "bars",
    [PLOT_STACKED] = "stacked", [PLOT_COLUMNS] = "columns", [PLOT_HEAT] = "heat"};

static bool read_kind(enum plot_kind *kind, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (strcmp(kind_names[i], value) == 0) {
            *kind = (enum plot_kind)i;
            return true;
        }
    }
    return false;
}

static bool read_axis(struct plot_axis *axis, char *value)
{
    const char *manner = strchr(value, ':') ? strsep(&value, ":") : "";
    axis->label = string_trim(value);
    axis->log = strcmp(manner, "log") == 0;
    axis->most = strcmp(manner, "whole") == 0;
    axis->unit = strcmp(manner, "dates") == 0 ? UNIT_TIME : UNIT_PLAIN;
    return !manner[0] || axis->log || axis->most > 0 || axis->unit == UNIT_TIME;
}

static bool read_series(struct recipe *recipe, char *value)
{
    for (size_t i = 0; i < MOST_SERIES; i++) {
        if (recipe->series[i].column)
            continue;
        recipe->series[i].column = strsep(&value, ":");
        recipe->series[i].name = value ? string_trim(value) : "";
        return true;
    }
    return false;
}

static bool read_text(struct recipe *recipe, const char *key, const char *value)
{
    const struct {
        const char *key;
        const char **field;
    } fields[] = {{"queries", &recipe->queries}, {"title", &recipe->title},
                  {"key", &recipe->keys[0]},     {"second", &recipe->keys[1]},
                  {"third", &recipe->keys[2]},   {"split", &recipe->split},
                  {"rank", &recipe->rank},       {"spread", &recipe->spread}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(fields[i].key, key) == 0) {
            *fields[i].field = value;
            return true;
        }
    }
    return false;
}

static int read_line(void *context, const char *section, const char *key, const char *text)
{
    struct recipe_book *book = context;
    struct recipe *recipe = map_add(&book->recipes, section, strlen(section), NULL);
    char *value = *MEM_APPEND(book->strings, book->string_count) = mem_strdup(text);
    if (strcmp(key, "kind") == 0)
        return read_kind(&recipe->kind, value);
    if (strcmp(key, "x") == 0)
        return read_axis(&recipe->x, value);
    if (strcmp(key, "y") == 0)
        return read_axis(&recipe->y, value);
    if (strcmp(key, "shade") == 0)
        return read_axis(&recipe->shade, value);
    if (strcmp(key, "series") == 0)
        return read_series(recipe, value);
    return read_text(recipe, key, value);
}

struct recipe_book recipe_book_load(void)
{
    struct recipe_book book = {.recipes = MAP_OF(struct recipe)};
    int bad_line = ini_parse_string(asset_get(RECIPES), read_line, &book);
    if (bad_line) {
        notice(RECIPES ":%d: not a line of a recipe", bad_line);
        abort();
    }
    return book;
}

void recipe_book_free(struct recipe_book *book)
{
    for (size_t i = 0; i < book->string_count; i++)
        free(book->strings[i]);
    free(book->strings);
    map_free(&book->recipes);
}

const struct recipe *recipe_named(const struct recipe_book *book, const char *name)
{
    return map_find(&book->recipes, name, strlen(name));
}

static bool is_listed(const char *list, const char *word)
{
    while (list && *list) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

static bool lacks(const struct table *table, const char *column)
{
    return column && !recipe_column(table, column);
}

static bool suits(const struct recipe *recipe, const struct table *table)
{
    bool lacking =
        lacks(table, recipe->split) || lacks(table, recipe->rank) || lacks(table, recipe->spread);
    for (size_t i = 0; i < MOST_KEYS; i++)
        lacking |= lacks(table, recipe->keys[i]);
    for (size_t i = 0; i < MOST_SERIES; i++)
        lacking |= lacks(table, recipe->series[i].column);
    return !lacking;
}

const struct recipe *recipe_for_query(const struct recipe_book *book, const char *query,
                                      const struct table *table)
{
    for (size_t i = 0; i < book->recipes.count; i++) {
        const struct recipe *recipe = map_value_at(&book->recipes, i);
        if (is_listed(recipe->queries, query) && suits(recipe, table))
            return recipe;
    }
    return NULL;
}
