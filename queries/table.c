#include "queries/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

void table_add_column(struct table *table, const char *name, enum column_unit unit)
{
    *MEM_APPEND(table->columns, table->column_count) = (struct column){mem_strdup(name), unit};
}

static void add_cell(struct table *table, struct cell cell)
{
    *MEM_APPEND(table->cells, table->cell_count) = cell;
}

void table_add_integer(struct table *table, int64_t value)
{
    add_cell(table, (struct cell){.type = CELL_INTEGER, .integer = value});
}

void table_add_real(struct table *table, double value)
{
    add_cell(table, (struct cell){.type = isfinite(value) ? CELL_REAL : CELL_NULL, .real = value});
}

void table_add_text(struct table *table, const char *text)
{
    add_cell(table, (struct cell){.type = text ? CELL_TEXT : CELL_NULL, .text = mem_strdup(text)});
}

static void drop_column(struct table *table, size_t column)
{
    size_t kept = 0;
    for (size_t at = 0; at < table->cell_count; at++) {
        if (at % table->column_count != column)
            table->cells[kept++] = table->cells[at];
        else if (table->cells[at].type == CELL_TEXT)
            free(table->cells[at].text);
    }
    table->cell_count = kept;
    table->column_count--;
    memmove(&table->columns[column], &table->columns[column + 1],
            (table->column_count - column) * sizeof *table->columns);
}

void table_rename_column(struct table *table, const char *name, const char *new_name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) != 0)
            continue;
        free(table->columns[i].name);
        table->columns[i].name = mem_strdup(new_name);
        if (!new_name)
            drop_column(table, i);
        return;
    }
}

void table_truncate(struct table *table, size_t rows)
{
    if (rows >= table_rows(table))
        return;
    while (table->cell_count > rows * table->column_count)
        if (table->cells[--table->cell_count].type == CELL_TEXT)
            free(table->cells[table->cell_count].text);
}

void table_add_note(struct table *table, const char *format, ...)
{
    char note[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    *MEM_APPEND(table->notes, table->note_count) = mem_strdup(note);
}

size_t table_rows(const struct table *table)
{
    return table->column_count ? table->cell_count / table->column_count : 0;
}

const struct cell *table_cell(const struct table *table, size_t row, const char *column)
{
    for (size_t i = 0; i < table->column_count && row < table_rows(table); i++)
        if (strcmp(table->columns[i].name, column) == 0)
            return &table->cells[row * table->column_count + i];
    notice("a result lacks row %zu of the column %s", row, column);
    abort();
}

double table_number(const struct table *table, size_t row, const char *column)
{
    const struct cell *cell = table_cell(table, row, column);
    if (cell->type == CELL_INTEGER)
        return (double)cell->integer;
    return cell->type == CELL_REAL ? cell->real : NAN;
}

const char *table_text(const struct table *table, size_t row, const char *column)
{
    const struct cell *cell = table_cell(table, row, column);
    return cell->type == CELL_TEXT ? cell->text : NULL;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        if (table->cells[i].type == CELL_TEXT)
            free(table->cells[i].text);
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].name);
    for (size_t i = 0; i < table->note_count; i++)
        free(table->notes[i]);
    free(table->columns);
    free(table->cells);
    free(table->notes);
    *table = (struct table){0};
}
