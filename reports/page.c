#include "reports/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/asset.h"
#include "build_info.h"

static json_t *take_markup(GString *text)
{
    json_t *markup = template_markup(text->str);
    g_string_free(text, TRUE);
    return markup;
}

int page_render(GString *out, const char *title, const char *body, const char *style,
                const json_t *values, struct error *err)
{
    GString *content = g_string_new(NULL);
    int result = template_expand(content, body, TEMPLATE_HTML, values, err);
    json_auto_t *frame = json_pack("{so ss so s[oo*]}", "title", template_string(title), "version",
                                   MPICENSUS_VERSION, "body", take_markup(content), "styles",
                                   template_markup(asset_get("reports/page.css")),
                                   style ? template_markup(asset_get(style)) : NULL);
    if (result == 0)
        result = template_expand(out, "reports/page.html", TEMPLATE_HTML, frame, err);
    return result;
}

json_t *page_plot(const struct plot *plot)
{
    GString *out = g_string_new(NULL);
    if (plot->compact) {
        plot_draw(out, plot, PLOT_NARROW);
    } else {
        g_string_append(out, "<div class=\"on-desk\">");
        plot_draw(out, plot, PLOT_WIDE);
        g_string_append(out, "</div><div class=\"on-phone\">");
        plot_draw(out, plot, PLOT_NARROW);
        g_string_append(out, "</div>");
    }
    return take_markup(out);
}

static json_t *cell_value(const struct column *column, GString *text, char *link)
{
    g_autoptr(GString) label = g_string_new(NULL);
    plot_describe_column(label, strcmp(column->name, "seconds") == 0 ? "time" : column->name);
    return json_pack("{sb so so so sb}", "is_time", column->unit == UNIT_TIME, "text",
                     template_take_string(g_string_free(text, FALSE)), "label",
                     template_string(label->str), "link", template_take_string(link), "numeric",
                     column->unit != UNIT_PLAIN && column->unit != UNIT_TIME);
}

static json_t *header_values(const struct table *table, const struct page_links *links)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        char *link = links->heading ? links->heading(links->context, column->name) : NULL;
        json_array_append_new(cells, cell_value(column, g_string_new(NULL), link));
    }
    return cells;
}

static json_t *row_values(const struct table *table, size_t row, const struct page_links *links)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        const struct cell *cell = &table->cells[row * table->column_count + i];
        GString *text = g_string_new(NULL);
        table_describe_cell(text, cell, column->unit);
        char *link = links->cell && cell->type == CELL_TEXT
                         ? links->cell(links->context, row, column->name, cell->text)
                         : NULL;
        json_array_append_new(cells, cell_value(column, text, link));
    }
    return json_pack("{so}", "cells", cells);
}

json_t *page_table(const struct table *table, size_t most_rows)
{
    return page_linked_table(table, most_rows, &(struct page_links){0});
}

json_t *page_linked_table(const struct table *table, size_t most_rows,
                          const struct page_links *links)
{
    enum { PHONE_COLUMNS = 4 };
    json_t *rows = json_array();
    for (size_t row = 0; row < table_rows(table) && row < most_rows; row++)
        json_array_append_new(rows, row_values(table, row, links));
    json_auto_t *values = json_pack("{so so sb}", "columns", header_values(table, links), "rows",
                                    rows, "is_wide", table->column_count > PHONE_COLUMNS);
    GString *out = g_string_new(NULL);
    struct error err;
    if (template_expand(out, "reports/page_table.html", TEMPLATE_HTML, values, &err) < 0) {
        notice("%s", err.text); /* a fault of the build, as a missing asset is */
        abort();
    }
    return take_markup(out);
}

json_t *page_take_plot(struct plot *plot)
{
    json_t *value = plot->mark_count ? page_plot(plot) : json_null();
    plot_free(plot);
    return value;
}

json_t *page_take_table(struct table *table, size_t most_rows)
{
    json_t *value = table_rows(table) ? page_table(table, most_rows) : json_null();
    table_free(table);
    return value;
}
