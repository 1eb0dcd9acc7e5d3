/* A table's three output formats. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/wrap.h"
#include "queries/table.h"

enum { NOTE_WIDTH = 100 };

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
        text_add(out, format_exact(cell->real).text);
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

static void render_csv(struct text *out, const struct table *table)
{
    size_t count = table->column_count;
    for (size_t at = 0; at < count + table->cell_count; at++) {
        const struct cell *cell = at < count ? NULL : &table->cells[at - count];
        if (!cell || cell->type == CELL_TEXT)
            escape_csv(out, cell ? cell->text : table->columns[at].name);
        else if (cell->type != CELL_NULL)
            add_plain_number(out, cell);
        text_add_char(out, at % count == count - 1 ? '\n' : ',');
    }
}

static void render_json(struct text *out, const struct table *table)
{
    text_add_char(out, '[');
    for (size_t at = 0; at < table->cell_count; at++) {
        const struct cell *cell = &table->cells[at];
        size_t column = at % table->column_count;
        text_add(out, column ? ", " : at ? "},\n  {" : "\n  {");
        escape_json(out, table->columns[column].name);
        text_add(out, ": ");
        if (cell->type == CELL_TEXT)
            escape_json(out, cell->text);
        else if (cell->type == CELL_NULL)
            text_add(out, "null");
        else
            add_plain_number(out, cell);
    }
    text_add(out, table->cell_count ? "}\n]\n" : "]\n");
}

void table_render(struct text *out, const struct table *table, enum table_format format)
{
    static void (*const renderers[])(struct text *, const struct table *) = {
        [TABLE_TEXT] = render_text, [TABLE_CSV] = render_csv, [TABLE_JSON] = render_json};
    if (table->column_count)
        renderers[format](out, table);
}

void table_print(const struct table *table, enum table_format format)
{
    struct text out = {0};
    table_render(&out, table, format);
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
