#include "ingest/schedulers/columns.h"

#include <ctype.h>
#include <string.h>

#include "base/delimited.h"
#include "base/memory.h"

/* "JobName%30" is how sacct's option gives a width, and "#job_id" how some write a header. */
static bool is_spelling_of(const char *written, const char *name)
{
    for (;; written++, name++) {
        written += strspn(written, " _-#");
        name += strspn(name, "_");
        if (!*name)
            return !*written || *written == '%';
        if (tolower((unsigned char)*written) != tolower((unsigned char)*name))
            return false;
    }
}

static const struct column_name *look_up(const struct column_name *known_names, const char *written)
{
    for (; known_names->name; known_names++)
        if (is_spelling_of(written, known_names->name))
            return known_names;
    return NULL;
}

static bool has(const struct columns *columns, enum field field)
{
    return columns->place[field] >= 0;
}

int columns_read(struct columns *columns, const struct column_name *known_names, const char *line)
{
    char separator = delimited_separator(line);
    g_autofree char *copy = g_strdup(line);
    char *rest = copy;
    int known = 0;
    memset(columns->place, -1, sizeof columns->place);
    for (columns->count = 0; rest && columns->count < MOST_COLUMNS; columns->count++) {
        const struct column_name *name = look_up(known_names, delimited_next(&rest, separator));
        columns->at[columns->count] = name;
        if (!name)
            continue;
        known++;
        if (!has(columns, name->field) || name < columns->at[columns->place[name->field]])
            columns->place[name->field] = (int)columns->count;
    }
    return !rest && (has(columns, FIELD_ID) || has(columns, FIELD_RAW_ID)) ? known : 0;
}

bool columns_is_free_text(const struct columns *columns, size_t column)
{
    return columns->at[column] && columns->at[column]->is_free_text;
}

static const char *name_of(const struct column_name *known_names, enum field field)
{
    while (known_names->field != field)
        known_names++;
    return known_names->name;
}

int columns_check(const struct columns *columns, const struct column_name *known_names,
                  struct error *err)
{
    if (has(columns, FIELD_STARTED) + has(columns, FIELD_ENDED) + has(columns, FIELD_SECONDS) >= 2)
        return 0;
    return error_set(err, "two of the columns %s, %s and %s are needed, to say when a job ran",
                     name_of(known_names, FIELD_STARTED), name_of(known_names, FIELD_ENDED),
                     name_of(known_names, FIELD_SECONDS));
}
