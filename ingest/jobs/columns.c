#include "ingest/jobs/columns.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "ingest/delimited.h"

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

static const struct column_name *look_up(const struct column_name *vocabulary, const char *written)
{
    for (; vocabulary->name; vocabulary++)
        if (is_spelling_of(written, vocabulary->name))
            return vocabulary;
    return NULL;
}

static bool has(const struct columns *columns, enum field field)
{
    return columns->place[field] >= 0;
}

int columns_read(struct columns *columns, const struct column_name *vocabulary, const char *line)
{
    char separator = delimited_separator(line);
    char *copy = mem_strdup(line);
    char *rest = copy;
    int known = 0;
    memset(columns->place, -1, sizeof columns->place);
    for (columns->count = 0; rest && columns->count < MOST_COLUMNS; columns->count++) {
        const struct column_name *name = look_up(vocabulary, delimited_next(&rest, separator));
        columns->at[columns->count] = name;
        if (!name)
            continue;
        known++;
        if (!has(columns, name->field) || name < columns->at[columns->place[name->field]])
            columns->place[name->field] = (int)columns->count;
    }
    bool all_read = !rest;
    free(copy);
    return all_read && (has(columns, FIELD_ID) || has(columns, FIELD_RAW_ID)) ? known : 0;
}

static const char *name_of(const struct column_name *vocabulary, enum field field)
{
    while (vocabulary->field != field)
        vocabulary++;
    return vocabulary->name;
}

int columns_check(const struct columns *columns, const struct column_name *vocabulary,
                  struct error *err)
{
    if (has(columns, FIELD_STARTED) + has(columns, FIELD_ENDED) + has(columns, FIELD_SECONDS) >= 2)
        return 0;
    return error_set(err, "two of the columns %s, %s and %s are needed, to say when a job ran",
                     name_of(vocabulary, FIELD_STARTED), name_of(vocabulary, FIELD_ENDED),
                     name_of(vocabulary, FIELD_SECONDS));
}
