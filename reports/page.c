#include "reports/page.h"

#include <stdlib.h>

#include "base/asset.h"
#include "build_info.h"

static json_t *take_markup(struct text *text)
{
    json_t *markup = template_markup(text_get(text));
    text_free(text);
    return markup;
}

int page_render(struct text *out, const char *title, const char *body, const char *style,
                const json_t *values, struct error *err)
{
    struct text content = {0};
    int result = template_expand(&content, body, TEMPLATE_HTML, values, err);
    json_t *frame = json_pack("{so ss so s[oo*]}", "title", template_string(title), "version",
                              MPICENSUS_VERSION, "body", take_markup(&content), "styles",
                              template_markup(asset_get("reports/page.css")),
                              style ? template_markup(asset_get(style)) : NULL);
    if (result == 0)
        result = template_expand(out, "reports/page.html", TEMPLATE_HTML, frame, err);
    json_decref(frame);
    return result;
}

json_t *page_plot(const struct plot *plot)
{
    struct text out = {0};
    if (plot->compact) {
        plot_draw(&out, plot, PLOT_NARROW);
    } else {
        text_add(&out, "<div class=\"on-desk\">");
        plot_draw(&out, plot, PLOT_WIDE);
        text_add(&out, "</div><div class=\"on-phone\">");
        plot_draw(&out, plot, PLOT_NARROW);
        text_add(&out, "</div>");
    }
    return take_markup(&out);
}

static json_t *cell_value(const struct column *column, struct text *text)
{
    json_t *cell = json_pack("{so sb}", "text", template_string(text_get(text)), "numeric",
                             column->unit != UNIT_PLAIN && column->unit != UNIT_TIME);
    text_free(text);
    return cell;
}

static json_t *header_values(const struct table *table)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        struct text text = {0};
        plot_describe_column(&text, table->columns[i].name);
        json_array_append_new(cells, cell_value(&table->columns[i], &text));
    }
    return cells;
}

static json_t *row_values(const struct table *table, size_t row)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct text text = {0};
        table_describe_cell(&text, &table->cells[row * table->column_count + i], column->unit);
        json_array_append_new(cells, cell_value(column, &text));
    }
    return json_pack("{so}", "cells", cells);
}

json_t *page_table(const struct table *table, size_t most_rows)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table_rows(table) && row < most_rows; row++)
        json_array_append_new(rows, row_values(table, row));
    json_t *values = json_pack("{so so}", "columns", header_values(table), "rows", rows);
    struct text out = {0};
    struct error err;
    if (template_expand(&out, "reports/page_table.html", TEMPLATE_HTML, values, &err) < 0) {
        notice("%s", err.text); /* a fault of the build, as a missing asset is */
        abort();
    }
    json_decref(values);
    return take_markup(&out);
}
