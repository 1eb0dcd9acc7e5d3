#include "queries/grouping.h"

#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"

#define BY_NAME(column)                                                                            \
#column, #column, #column, "(SELECT text FROM name WHERE id = ?1)", ORDER_BY_SIZE

/* A project with a field of its own has a key below 0. */
#define FIELD_KEY                                                                                  \
    "CASE WHEN project IN (SELECT project FROM project_field) THEN -project ELSE executable END"
#define FIELD_LABEL                                                                                \
    "CASE WHEN ?1 < 0 THEN (SELECT field FROM project_field WHERE project = -?1)"                  \
    " ELSE (SELECT field FROM executable WHERE id = ?1) END"

static const struct grouping groupings[] = {
    {"none", "NULL", "NULL", "NULL", ORDER_BY_SIZE},
    {BY_NAME(cluster)},
    {BY_NAME(partition)},
    {BY_NAME(user)},
    {BY_NAME(project)},
    {"app", "executable", NULL, "(SELECT app FROM executable WHERE id = ?1)", ORDER_BY_SIZE},
    {"field", FIELD_KEY, NULL, FIELD_LABEL, ORDER_BY_SIZE},
    {"library", "library", NULL, "(SELECT trim(name || ' ' || version) FROM library WHERE id = ?1)",
     ORDER_BY_SIZE},
    {"ranks", "ranks", NULL, "?1", ORDER_BY_LABEL},
    {"month", "month", "month", "printf('%04d-%02d', ?1 / 12, ?1 % 12 + 1)", ORDER_BY_PERIOD},
    {"quarter", "month", "month", "printf('%04d-Q%d', ?1 / 12, ?1 % 12 / 3 + 1)", ORDER_BY_PERIOD},
    {"year", "month", "month", "printf('%04d', ?1 / 12)", ORDER_BY_PERIOD},
    {"name", NULL, "name", "?1", ORDER_BY_SIZE},
    {"reason", NULL, "reason", "?1", ORDER_BY_SIZE}};

const struct grouping *const no_grouping = &groupings[0];

const struct grouping *grouping_find(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (strcmp(groupings[i].name, name) == 0)
            return &groupings[i];
        suggest_consider(&suggestion, groupings[i].name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groupings) && !suggestion.hint[0]; i++)
        g_string_append_printf(names, "%s%s", i ? "|" : "; the groups are ", groupings[i].name);
    error_usage(err, "--by cannot be '%s'%s%s", name, suggestion.hint, names->str);
    return NULL;
}

int groups_start(struct groups *groups, struct db *db, const struct grouping *grouping,
                 struct error *err)
{
    *groups = (struct groups){.db = db,
                              .by_number = MAP_OF(int64_t),
                              .by_text = MAP_OF(int64_t),
                              .by_label = MAP_OF(int64_t)};
    g_autofree char *sql = g_strdup_printf("SELECT %s", grouping->label);
    int code = sqlite3_prepare_v2(db->handle, sql, -1, &groups->labeller, NULL);
    if (code != SQLITE_OK)
        return db_error(db, err);
    groups->grouping = grouping;
    return 0;
}

static int64_t index_by_label(struct groups *groups, sqlite3_value *key, struct error *err)
{
    sqlite3_stmt *labeller = groups->labeller;
    if (sqlite3_bind_parameter_count(labeller))
        sqlite3_bind_value(labeller, 1, key);
    if (db_step(groups->db, labeller, err) < 0)
        return -1;
    sqlite3_value *label = sqlite3_value_dup(sqlite3_column_value(labeller, 0));
    const char *text = db_column_text(labeller, 0);
    bool added;
    int64_t *index =
        map_add(&groups->by_label, text ? text : "", text ? strlen(text) + 1 : 0, &added);
    sqlite3_reset(labeller);
    if (added) {
        *index = (int64_t)groups->count;
        *MEM_APPEND(groups->labels, groups->count) = label;
    } else {
        sqlite3_value_free(label);
    }
    return *index;
}

int64_t groups_index(struct groups *groups, sqlite3_value *key, struct error *err)
{
    if (groups->grouping == no_grouping && groups->count)
        return 0;
    int type = sqlite3_value_type(key);
    bool added;
    int64_t *index;
    if (type == SQLITE_TEXT) {
        const unsigned char *text = sqlite3_value_text(key);
        index = map_add(&groups->by_text, text, (size_t)sqlite3_value_bytes(key), &added);
    } else {
        int64_t number = sqlite3_value_int64(key);
        index =
            map_add(&groups->by_number, &number, type == SQLITE_NULL ? 0 : sizeof number, &added);
    }
    if (added || *index < 0)
        *index = index_by_label(groups, key, err);
    return *index;
}

void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        sqlite3_value_free(groups->labels[i]);
    free(groups->labels);
    sqlite3_finalize(groups->labeller);
    map_free(&groups->by_number);
    map_free(&groups->by_text);
    map_free(&groups->by_label);
    *groups = (struct groups){0};
}
