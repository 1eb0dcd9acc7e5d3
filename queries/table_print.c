/* A table's three output formats. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/wrap.h"
#include "queries/digits.h"
#include "queries/table.h"
#include "queries/table_layout.h"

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

/* Long rows of digits are hard to compare. Returns false for a number that needs no word. */
static bool add_large_number(struct text *out, double number)
{
    static const struct {
        double size;
        const char *name;
    } words[] = {{1e9, "billion"}, {1e12, "trillion"}, {1e15, "quadrillion"}};
    for (size_t i = 0; i < COUNT_OF(words) && number >= words[0].size; i++) {
        if (round(number / words[i].size) < 1000) {
            text_printf(out, "%.3g %s", number / words[i].size, words[i].name);
            return true;
        }
    }
    return false;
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
    if ((unit == UNIT_COUNT || unit == UNIT_NUMBER) && add_large_number(out, value))
        return;
    if (unit == UNIT_PLAIN)
        add_plain_number(out, cell);
    else
        text_add(out,
                 (unit == UNIT_TIME ? format_time((int64_t)value) : formats[unit](value)).text);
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

/* 0 unless stdout is a terminal. */
static size_t terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void render(struct text *out, const struct table *table, enum table_format format,
                   bool to_stdout)
{
    size_t rows = table_rows(table);
    if (!table->column_count)
        return;
    if (format == TABLE_TEXT) {
        table_layout(out, table, to_stdout ? terminal_columns() : 0);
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
    size_t columns = terminal_columns();
    size_t note_width = columns && columns < NOTE_WIDTH ? columns : NOTE_WIDTH;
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
        wrap_text(&out, text_get(&note), "", note_width);
        text_free(&note);
    }
    fputs(text_get(&out), stdout);
    text_free(&out);
}
