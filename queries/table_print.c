/* A table's three output formats. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/wrap.h"
#include "queries/digits.h"
#include "queries/table.h"

enum { NOTE_WIDTH = 100, FLUSH_BYTES = 1 << 16 };

enum table_format table_format_named(const char *name)
{
    if (strcmp(name, "csv") == 0)
        return TABLE_CSV;
    return strcmp(name, "json") == 0 ? TABLE_JSON : TABLE_TEXT;
}

static void add_plain_number(struct text *out, const struct cell *cell)
{
    if (cell->type == CELL_INTEGER)
        text_printf(out, "%" PRId64, cell->integer);
    else
        digits_add(out, cell->real);
}

void table_describe_cell(struct text *out, const struct cell *cell, enum column_unit unit)
{
    static struct formatted (*const formats[])(double) = {[UNIT_NUMBER] = format_number,
                                                          [UNIT_COUNT] = format_count,
                                                          [UNIT_BYTES] = format_bytes,
                                                          [UNIT_SECONDS] = format_seconds,
                                                          [UNIT_FRACTION] = format_percent};
    if (cell->type == CELL_NULL || cell->type == CELL_TEXT) {
        text_add(out, cell->type == CELL_TEXT ? cell->text : "-");
        return;
    }
    double value = cell->type == CELL_INTEGER ? (double)cell->integer : cell->real;
    if (unit == UNIT_PLAIN)
        add_plain_number(out, cell);
    else
        text_add(out,
                 (unit == UNIT_TIME ? format_time((int64_t)value) : formats[unit](value)).text);
}

/* Line 0 is the header. */
static void terminal_cell(struct text *out, const struct table *table, size_t line, size_t column)
{
    struct text plain = {0};
    if (line == 0)
        text_add(&plain, table->columns[column].name);
    else
        table_describe_cell(&plain, &table->cells[(line - 1) * table->column_count + column],
                            table->columns[column].unit);
    text_clear(out);
    escape_terminal(out, text_get(&plain));
    text_free(&plain);
}

struct layout {
    size_t width;
    bool left;
};

static void render_text(struct text *out, const struct table *table)
{
    size_t count = table->column_count;
    struct layout *layouts = mem_alloc(count, sizeof *layouts);
    struct text cell = {0};
    for (size_t at = 0; at < count + table->cell_count; at++) {
        struct layout *layout = &layouts[at % count];
        terminal_cell(&cell, table, at / count, at % count);
        layout->width = MAX(layout->width, utf8_width(text_get(&cell)));
        layout->left |= at >= count && table->cells[at - count].type == CELL_TEXT;
    }
    for (size_t at = 0; at < count + table->cell_count; at++) {
        const struct layout *layout = &layouts[at % count];
        bool last = at % count == count - 1;
        terminal_cell(&cell, table, at / count, at % count);
        long padding = (long)(layout->width - utf8_width(text_get(&cell)));
        text_repeat(out, " ", layout->left ? 0 : padding);
        text_add(out, text_get(&cell));
        text_repeat(out, " ", layout->left && !last ? padding : 0);
        text_add(out, last ? "\n" : "  ");
    }
    text_free(&cell);
    free(layouts);
}

static void render_sideways(struct text *out, const struct table *table)
{
    struct table list = {0};
    struct text value = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        text_clear(&value);
        table_describe_cell(&value, &table->cells[i], table->columns[i].unit);
        table_add_text(&list, table->columns[i].name);
        table_add_text(&list, text_get(&value));
    }
    size_t name_width = 0, value_width = 0;
    for (size_t i = 0; i < list.cell_count; i += 2) {
        name_width = MAX(name_width, utf8_width(list.cells[i].text));
        value_width = MAX(value_width, utf8_width(list.cells[i + 1].text));
    }
    for (size_t i = 0; i < list.cell_count; i += 2) {
        size_t used = utf8_width(list.cells[i].text) + utf8_width(list.cells[i + 1].text);
        escape_terminal(out, list.cells[i].text);
        text_repeat(out, " ", (long)(name_width + value_width + 2 - used));
        escape_terminal(out, list.cells[i + 1].text);
        text_add_char(out, '\n');
    }
    text_free(&value);
    table_free(&list);
}

void table_render_head(struct text *out, const struct table *table, enum table_format format)
{
    if (format == TABLE_JSON) {
        text_add_char(out, '[');
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        escape_csv(out, table->columns[i].name);
        text_add_char(out, i + 1 == table->column_count ? '\n' : ',');
    }
}

static void render_csv_row(struct text *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].type == CELL_TEXT)
            escape_csv(out, cells[i].text);
        else if (cells[i].type != CELL_NULL)
            add_plain_number(out, &cells[i]);
        text_add_char(out, i + 1 == count ? '\n' : ',');
    }
}

void table_render_row(struct text *out, const struct table *table, const struct cell *cells,
                      size_t index, enum table_format format)
{
    if (format == TABLE_CSV) {
        render_csv_row(out, cells, table->column_count);
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        text_add(out, i ? ", " : index ? ",\n  {" : "\n  {");
        escape_json(out, table->columns[i].name);
        text_add(out, ": ");
        if (cells[i].type == CELL_TEXT)
            escape_json(out, cells[i].text);
        else if (cells[i].type == CELL_NULL)
            text_add(out, "null");
        else
            add_plain_number(out, &cells[i]);
    }
    text_add_char(out, '}');
}

void table_render_end(struct text *out, size_t rows, enum table_format format)
{
    if (format == TABLE_JSON)
        text_add(out, rows ? "\n]\n" : "]\n");
}

void table_flush(struct text *out)
{
    if (out->length < FLUSH_BYTES)
        return;
    fwrite(out->data, 1, out->length, stdout);
    text_clear(out);
}

static void render(struct text *out, const struct table *table, enum table_format format,
                   bool to_stdout)
{
    size_t rows = table_rows(table);
    if (!table->column_count)
        return;
    if (format == TABLE_TEXT) {
        (table->sideways && rows == 1 ? render_sideways : render_text)(out, table);
        return;
    }
    table_render_head(out, table, format);
    for (size_t row = 0; row < rows; row++) {
        table_render_row(out, table, &table->cells[row * table->column_count], row, format);
        if (to_stdout)
            table_flush(out);
    }
    table_render_end(out, rows, format);
}

void table_render(struct text *out, const struct table *table, enum table_format format)
{
    render(out, table, format, false);
}

void table_print(const struct table *table, enum table_format format)
{
    struct text out = {0};
    render(&out, table, format, true);
    for (size_t i = 0; i < table->note_count; i++) {
        if (format != TABLE_TEXT) {
            notice("%s", table->notes[i]);
            continue;
        }
        struct text note = {0};
        escape_terminal(&note, table->notes[i]);
        text_add(&out, i == 0 && out.length ? "\n" : "");
        wrap_text(&out, text_get(&note), "", NOTE_WIDTH);
        text_free(&note);
    }
    fputs(text_get(&out), stdout);
    text_free(&out);
}
