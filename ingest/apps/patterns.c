#include "ingest/apps/patterns.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/delimited.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_CELLS = 64, LONGEST_LINE = 4096 };
enum part { GLOB, APP, FIELD, PARTS };

/* Which cell of a line holds what. */
struct layout {
    int place[PARTS]; /* -1 if none does */
    size_t width;
};

static const struct {
    const char *form;
    const char *names[PARTS]; /* in a header */
    struct layout layout;     /* without a header */
} kinds[] = {
    [PATTERNS_OF_APPS] = {"PATTERN, APPLICATION[, FIELD]",
                          {"pattern", "app", "field"},
                          {{0, 1, 2}, 3}},
    [PATTERNS_OF_PROJECTS] = {"PROJECT, FIELD", {"project", "app", "field"}, {{0, -1, 1}, 2}}};

struct line {
    const char *cells[MOST_CELLS];
    size_t count; /* up to the last cell that is filled; 0 for a comment */
    bool has_open_quote;
};

static struct line split_line(char *text)
{
    struct line line = {0};
    text = g_strstrip(text);
    if (text[text[0] == '"'] == '#')
        return line;
    char separator = delimited_separator(text);
    line.has_open_quote = delimited_is_open(text, separator);
    for (size_t i = 0; text && i < MOST_CELLS;) {
        const char *cell = delimited_next(&text, separator);
        if (!*cell && separator == '\t')
            continue; /* several tabs line the columns up */
        line.cells[i++] = cell;
        if (*cell)
            line.count = i;
    }
    return line;
}

/* The part that a line must have beside its pattern. */
static enum part label_of(enum pattern_kind kind)
{
    return kind == PATTERNS_OF_APPS ? APP : FIELD;
}

static bool read_header(enum pattern_kind kind, const struct line *line, struct layout *layout)
{
    struct layout found = {{-1, -1, -1}, line->count};
    for (size_t i = 0; i < line->count; i++) {
        const char *cell = line->cells[i];
        for (enum part part = 0; part < PARTS; part++)
            if (strcasecmp(cell, kinds[kind].names[part]) == 0 ||
                (part == APP && strcasecmp(cell, "application") == 0))
                found.place[part] = (int)i;
    }
    if (found.place[GLOB] < 0 || found.place[label_of(kind)] < 0)
        return false;
    *layout = found;
    return true;
}

/* The number of the first header's line, above which a title may stand; 0 if there is none. */
static int find_header(enum pattern_kind kind, const char *text)
{
    enum { MOST_TITLE_LINES = 10 };
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    int found = 0;
    for (int number = 1; rest && !found && number <= MOST_TITLE_LINES; number++) {
        struct layout layout;
        struct line line = split_line(strsep(&rest, "\n"));
        found = read_header(kind, &line, &layout) ? number : 0;
    }
    return found;
}

static int add_line(struct patterns *list, enum pattern_kind kind, const struct layout *layout,
                    const struct line *line, struct error *err)
{
    const char *parts[PARTS];
    for (enum part part = 0; part < PARTS; part++) {
        int place = layout->place[part];
        parts[part] = place >= 0 && (size_t)place < line->count ? line->cells[place] : "";
        list->fingerprint = hash_bytes(parts[part], strlen(parts[part]) + 1, list->fingerprint);
    }
    if (line->has_open_quote)
        return error_set(err, "a quote is not closed; keep each pattern on one line");
    if (line->count > layout->width)
        return error_set(err, "expected %s; put a name that has a comma in quotes",
                         kinds[kind].form);
    if (!*parts[GLOB] || !*parts[label_of(kind)])
        return error_set(err, "expected %s", kinds[kind].form);
    *MEM_APPEND(list->items, list->count) =
        (struct pattern){.glob = g_strdup(parts[GLOB]),
                         .app = kind == PATTERNS_OF_APPS ? g_strdup(parts[APP]) : NULL,
                         .field = *parts[FIELD] ? g_strdup(parts[FIELD]) : NULL};
    return 0;
}

int patterns_add(struct patterns *list, enum pattern_kind kind, const char *text, const char *file,
                 struct error *err)
{
    struct layout layout = kinds[kind].layout;
    int header = find_header(kind, text);
    g_autofree char *copy = g_strdup(text);
    int number = 0;
    int result = 0;
    for (char *rest = copy; rest && result == 0;) {
        char *written = strsep(&rest, "\n");
        number++;
        if (strlen(written) > LONGEST_LINE) {
            result = error_set(err, "the line is longer than %d bytes", LONGEST_LINE);
            break;
        }
        struct line line = split_line(written);
        bool is_title = number < header && line.count < 2;
        if (!line.count || is_title || read_header(kind, &line, &layout))
            continue;
        result = add_line(list, kind, &layout, &line, err);
        if (result == 0) {
            list->items[list->count - 1].file = file;
            list->items[list->count - 1].line = number;
        }
    }
    return result < 0 ? error_context(err, "%s:%d", file, number) : 0;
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
