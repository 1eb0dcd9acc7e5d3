#include "ingest/schedulers/splits.h"

#include <string.h>

enum { MOST_STEPS = 100000 };

struct search {
    const struct columns *columns;
    const char *row;
    size_t *pieces; /* where each piece between separators starts, and where another would */
    size_t piece_count;
    size_t free_end; /* one more than the last column of free text */
    size_t starts[MOST_COLUMNS + 1];
    size_t steps;
    split_visitor *visit;
    void *context;
};

static bool has_line_break(const struct search *search, size_t piece)
{
    size_t start = search->pieces[piece];
    return memchr(search->row + start, '\n', search->pieces[piece + 1] - 1 - start) != NULL;
}

/* Returns whether to go on. It recurses once for each column. */
static bool place_column(struct search *search, size_t column, // NOLINT(misc-no-recursion)
                         size_t piece)
{
    size_t columns_left = search->columns->count - column;
    search->starts[column] = search->pieces[piece];
    if (++search->steps > MOST_STEPS)
        return false;
    if (!columns_left)
        return piece < search->piece_count || search->visit(search->context, search->starts);
    if (!columns_is_free_text(search->columns, column))
        return has_line_break(search, piece) || place_column(search, column + 1, piece + 1);
    size_t widest = search->piece_count - piece - columns_left + 1;
    for (size_t width = column + 1 == search->free_end ? widest : 1; width <= widest; width++)
        if (!place_column(search, column + 1, piece + width))
            return false;
    return true;
}

bool splits_visit(const struct columns *columns, const char *row, size_t length, char separator,
                  split_visitor *visit, void *context)
{
    size_t pieces[MOST_CELLS + 1] = {0};
    struct search search = {columns, row, pieces, .visit = visit, .context = context};
    for (size_t i = 0; i <= length; i++) {
        if (i < length && row[i] != separator)
            continue;
        if (search.piece_count == MOST_CELLS)
            return false;
        pieces[++search.piece_count] = i + 1;
    }
    for (size_t column = 0; column < columns->count; column++)
        if (columns_is_free_text(columns, column))
            search.free_end = column + 1;
    if (search.piece_count >= columns->count)
        place_column(&search, 0, 0);
    return search.steps <= MOST_STEPS;
}
