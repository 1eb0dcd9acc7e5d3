#include "ingest/apps_patterns.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "ingest/delimited.h"

enum { MOST_COLUMNS = 3, LONGEST_LINE = 4096 };

static const char *const forms[] = {[PATTERNS_OF_APPS] = "PATTERN, APPLICATION[, FIELD]",
                                    [PATTERNS_OF_PROJECTS] = "PROJECT, FIELD"};

static bool is_header(const char *first, const char *second)
{
    return (strcasecmp(first, "pattern") == 0 && strncasecmp(second, "app", 3) == 0) ||
           (strcasecmp(first, "project") == 0 && strcasecmp(second, "field") == 0);
}

/* Returns the number of columns up to the last that is filled. */
static size_t split_columns(char *line, const char *columns[MOST_COLUMNS])
{
    char separator = delimited_separator(line);
    size_t filled = 0;
    for (size_t i = 0; line;) {
        const char *column = delimited_next(&line, separator);
        if (!*column && separator == '\t')
            continue; /* several tabs line the columns up */
        if (i < MOST_COLUMNS)
            columns[i] = column;
        i++;
        if (*column)
            filled = i;
    }
    return filled;
}

static int add_line(struct patterns *list, enum pattern_kind kind, char *line, struct pattern place,
                    struct error *err)
{
    if (strlen(line) > LONGEST_LINE)
        return error_set(err, "the line is longer than %d bytes", LONGEST_LINE);
    const char *columns[MOST_COLUMNS] = {"", "", ""};
    size_t count = split_columns(line, columns);
    if (count == 0 || is_header(columns[0], columns[1]))
        return 0;
    size_t field_column = kind == PATTERNS_OF_APPS ? 2 : 1;
    if (count > field_column + 1)
        return error_set(err, "expected %s; put a name that has a comma in quotes", forms[kind]);
    if (!*columns[0] || !*columns[1])
        return error_set(err, "expected %s", forms[kind]);

    place.glob = mem_strdup(columns[0]);
    place.app = kind == PATTERNS_OF_APPS ? mem_strdup(columns[1]) : NULL;
    place.field = *columns[field_column] ? mem_strdup(columns[field_column]) : NULL;
    *MEM_APPEND(list->items, list->count) = place;
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        list->fingerprint = hash_bytes(columns[i], strlen(columns[i]) + 1, list->fingerprint);
    return 0;
}

int patterns_add(struct patterns *list, enum pattern_kind kind, const char *text, const char *file,
                 struct error *err)
{
    char *copy = mem_strdup(text);
    struct pattern place = {.file = file};
    int result = 0;
    for (char *rest = copy; rest && result == 0;) {
        char *line = string_trim(strsep(&rest, "\n"));
        place.line++;
        if (line[line[0] == '"'] != '#')
            result = add_line(list, kind, line, place, err);
    }
    free(copy);
    return result < 0 ? error_context(err, "%s:%d", file, place.line) : 0;
}

const struct pattern *patterns_match(const struct patterns *list, const char *path)
{
    const char *name = basename(path);
    for (size_t i = 0; i < list->count; i++) {
        const char *glob = list->items[i].glob;
        if (fnmatch(glob, strchr(glob, '/') ? path : name, FNM_CASEFOLD) == 0)
            return &list->items[i];
    }
    return NULL;
}

void patterns_free(struct patterns *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].glob);
        free(list->items[i].app);
        free(list->items[i].field);
    }
    free(list->items);
    *list = (struct patterns){0};
}
