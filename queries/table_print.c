/* A table's three output formats. */
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/wrap.h"
#include "queries/table.h"
#include "queries/table_layout.h"

enum { NOTE_WIDTH = 100, FLUSH_BYTES = 1 << 16 };

enum table_format table_format_named(const char *name)
{
    if (strcmp(name, "csv") == 0)
        return TABLE_CSV;
    return strcmp(name, "json") == 0 ? TABLE_JSON : TABLE_TEXT;
}

void table_render_head(GString *out, const struct table *table, enum table_format format)
{
    if (format == TABLE_JSON) {
        g_string_append_c(out, '[');
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        escape_csv(out, table->columns[i].name);
        g_string_append_c(out, i + 1 == table->column_count ? '\n' : ',');
    }
}

static void render_csv_row(GString *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].type == CELL_TEXT)
            escape_csv(out, cells[i].text);
        else if (cells[i].type != CELL_NULL)
            table_describe_cell(out, &cells[i], UNIT_PLAIN);
        g_string_append_c(out, i + 1 == count ? '\n' : ',');
    }
}

void table_render_row(GString *out, const struct table *table, const struct cell *cells,
                      size_t index, enum table_format format)
{
    if (format == TABLE_CSV) {
        render_csv_row(out, cells, table->column_count);
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        g_string_append(out, i ? ", " : index ? ",\n  {" : "\n  {");
        escape_json(out, table->columns[i].name);
        g_string_append(out, ": ");
        if (cells[i].type == CELL_TEXT)
            escape_json(out, cells[i].text);
        else if (cells[i].type == CELL_NULL)
            g_string_append(out, "null");
        else
            table_describe_cell(out, &cells[i], UNIT_PLAIN);
    }
    g_string_append_c(out, '}');
}

void table_render_end(GString *out, size_t rows, enum table_format format)
{
    if (format == TABLE_JSON)
        g_string_append(out, rows ? "\n]\n" : "]\n");
}

void table_flush(GString *out)
{
    if (out->len < FLUSH_BYTES)
        return;
    fwrite(out->str, 1, out->len, stdout);
    g_string_truncate(out, 0);
}

/* 0 unless stdout is a terminal. */
static size_t terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void render(GString *out, const struct table *table, enum table_format format,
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

void table_render(GString *out, const struct table *table, enum table_format format)
{
    render(out, table, format, false);
}

void table_print(const struct table *table, enum table_format format)
{
    size_t columns = terminal_columns();
    size_t note_width = columns && columns < NOTE_WIDTH ? columns : NOTE_WIDTH;
    g_autoptr(GString) out = g_string_new(NULL);
    render(out, table, format, true);
    for (size_t i = 0; i < table->note_count; i++) {
        if (format != TABLE_TEXT) {
            notice("%s", table->notes[i]);
            continue;
        }
        g_autoptr(GString) note = g_string_new(NULL);
        escape_terminal(note, table->notes[i]);
        g_string_append(out, i == 0 && out->len ? "\n" : "");
        wrap_text(out, note->str, "", note_width);
    }
    fputs(out->str, stdout);
}
