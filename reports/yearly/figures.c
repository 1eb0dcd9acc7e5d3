#include "reports/yearly/figures.h"

#include <string.h>

#include "base/memory.h"
#include "reports/page.h"
#include "reports/plot/recipe.h"

struct figure {
    struct plot plot;
    json_t *files;
    size_t rows, left_out;
    struct text title, label; /* reworded for core-seconds */
};

/* `line` is an answer's name, and perhaps a colon and its name in the legend. */
static void add_answer(struct figure *figure, struct answers *answers, struct recipe recipe,
                       const char *line)
{
    size_t length = strcspn(line, ":");
    char *name = mem_strndup(line, length);
    const struct table *table = answers_table(answers, name);
    if (line[length])
        recipe.series[0].name = line + length + strlen(": ");
    if (table_rows(table)) {
        figure->rows += table_rows(table);
        figure->left_out += recipe_apply(&figure->plot, &recipe, table);
        json_array_append_new(figure->files, json_string(name));
    }
    free(name);
}

static void add_reference(struct plot *plot, const char *line)
{
    char *rest;
    double x = strtod(line, &rest);
    double y = strtod(rest, &rest);
    plot_reference(plot, rest + 1, x, y);
}

static void say_seconds(const char **words, struct text *store)
{
    const char *hours = *words ? strstr(*words, "-hours") : NULL;
    if (!hours)
        return;
    text_printf(store, "%.*s-seconds%s", (int)(hours - *words), *words, hours + strlen("-hours"));
    *words = text_get(store);
}

/* Core-hours are only ever the values of bars, columns and heat maps. */
static void turn_into_seconds(struct figure *figure, double factor)
{
    struct plot *plot = &figure->plot;
    struct plot_axis *axis = plot->kind == PLOT_HEAT      ? &plot->shade
                             : plot->kind == PLOT_COLUMNS ? &plot->y
                                                          : &plot->x;
    for (size_t i = 0; i < plot->mark_count; i++)
        plot->marks[i].value *= factor;
    say_seconds(&plot->title, &figure->title);
    say_seconds(&axis->label, &figure->label);
}

static json_t *render_part(const char *asset, const json_t *values, struct error *err)
{
    struct text out = {0};
    int result = template_expand(&out, asset, TEMPLATE_HTML, values, err);
    json_t *markup = result < 0 ? NULL : template_markup(text_get(&out));
    text_free(&out);
    return markup;
}

static json_t *render_figure(const struct figure *figure, bool synthetic, struct error *err)
{
    json_t *values =
        json_pack("{ss so sO so sb}", "title", figure->plot.title, "plot", page_plot(&figure->plot),
                  "files", figure->files, "left_out",
                  figure->left_out ? json_integer((json_int_t)figure->left_out) : json_null(),
                  "synthetic", synthetic);
    json_t *parts =
        json_pack("{so so}", "drawing", render_part("reports/yearly/drawing.html", values, err),
                  "sources", render_part("reports/yearly/sources.html", values, err));
    json_decref(values);
    return parts;
}

static json_t *figure_value(struct answers *answers, const json_t *recipes, const json_t *section,
                            struct error *err)
{
    struct recipe recipe = {0};
    recipe_read(&recipe, json_object_get(recipes, outline_text(section, "recipe")));
    recipe_read(&recipe, section);
    struct figure figure = {.plot.compact = outline_says(section, "compact", "yes"),
                            .files = json_array()};
    const char *line;
    for (size_t i = 0; (line = outline_text_at(section, "answer", i)); i++)
        add_answer(&figure, answers, recipe, line);
    for (size_t i = 0; (line = outline_text_at(section, "reference", i)); i++)
        add_reference(&figure.plot, line);
    bool shown = !plot_is_empty(&figure.plot) && figure.rows >= outline_count(section, "least");
    double factor = answers_factor(answers, recipe.series[0].column);
    if (shown && factor > 1)
        turn_into_seconds(&figure, factor);
    json_t *value = shown ? render_figure(&figure, answers->facts.synthetic, err) : json_null();
    json_decref(figure.files);
    plot_free(&figure.plot);
    text_free(&figure.title);
    text_free(&figure.label);
    return value;
}

json_t *figures_values(struct answers *answers, struct error *err)
{
    json_t *recipes = recipes_load(), *sections = outline_load("reports/yearly/figures.ini");
    json_t *values = json_object(), *section;
    const char *name;
    json_object_foreach(sections, name, section)
    {
        if (json_object_set_new(values, name, figure_value(answers, recipes, section, err)) < 0) {
            json_decref(values);
            values = NULL;
            break;
        }
    }
    json_decref(sections);
    json_decref(recipes);
    return values;
}
