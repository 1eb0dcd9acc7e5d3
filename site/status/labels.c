#include "site/status/labels.h"

#include <string.h>

enum { VALUE_CHARACTERS = 64, USER_NAME_BYTES = 64 };

static int read_names(struct db *db, const char *statement, struct map *names, struct error *err)
{
    sqlite3_stmt *rows = db_statement(db, statement, err);
    int more;
    while ((more = db_step(db, rows, err)) > 0)
        map_add(names, db_column_text(rows, 0), strlen(db_column_text(rows, 0)), NULL);
    return more;
}

int labels_read(struct labels *labels, struct session *session, struct error *err)
{
    struct db *db = session_db(session);
    *labels = (struct labels){MAP_OF(char), MAP_OF(char)};
    if (read_names(db, "site/status/status.sql#users", &labels->users, err) < 0)
        return -1;
    return read_names(db, "site/status/status.sql#identified_apps", &labels->identified_apps, err);
}

void labels_free(struct labels *labels)
{
    map_free(&labels->users);
    map_free(&labels->identified_apps);
}

/* Only whole words count: the user "al" is in "pi_al", but not in "general". */
static bool names_a_user(const struct labels *labels, const char *text)
{
    for (const char *start = text; *start; start++) {
        if (start > text && g_ascii_isalnum(start[-1]))
            continue;
        for (size_t length = 1; length <= USER_NAME_BYTES && start[length - 1]; length++)
            if (!g_ascii_isalnum(start[length]) && map_find(&labels->users, start, length))
                return true;
    }
    return false;
}

char *labels_value(const struct labels *labels, enum label_source source, const char *text)
{
    if (!text || !*text)
        return g_strdup("unknown");
    if (source == LABEL_APP && !map_find(&labels->identified_apps, text, strlen(text)))
        return g_strdup("unidentified");
    if (source == LABEL_FREE && names_a_user(labels, text))
        return g_strdup(LABEL_OTHER);
    char *valid = g_utf8_make_valid(text, -1);
    *g_utf8_offset_to_pointer(valid, MIN(g_utf8_strlen(valid, -1), VALUE_CHARACTERS)) = '\0';
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return valid;
}
