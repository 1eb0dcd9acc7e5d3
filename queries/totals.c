#include "queries/totals.h"

#include <string.h>

#include "base/memory.h"

struct kept_totals *totals_find(struct session *session, const char *source, bool grouped)
{
    char *key = mem_printf("%s %s", source, grouped ? session->groups.grouping->name : "");
    struct kept_totals *kept = map_add(&session->kept, key, strlen(key), NULL);
    free(key);
    return kept;
}

int totals_offer(struct session *session, const char *name, const struct kept_totals *kept,
                 struct error *err)
{
    return session_execute(session, err, "queries/totals.sql#offer", name, name, kept->table);
}

sqlite3_stmt *totals_create(struct session *session, const char *columns, int column_count,
                            struct kept_totals *kept, struct error *err)
{
    int table = ++session->totals_tables;
    if (session_execute(session, err, "queries/totals.sql#create", table, columns) < 0)
        return NULL;
    struct text sql = {0};
    text_printf(&sql, "INSERT INTO totals_%d VALUES (?", table);
    text_repeat(&sql, ", ?", column_count - 1);
    text_add(&sql, ")");
    sqlite3_stmt *insert = NULL;
    if (sqlite3_prepare_v2(session->db->handle, text_get(&sql), -1, &insert, NULL) != SQLITE_OK)
        db_error(session->db, err);
    text_free(&sql);
    kept->table = table;
    return insert;
}

void totals_bind_wide(sqlite3_stmt *statement, int place, wide value)
{
    if (value == (int64_t)value)
        sqlite3_bind_int64(statement, place, (int64_t)value);
    else
        sqlite3_bind_double(statement, place, (double)value);
}

/* Neumaier's compensated sum of the real numbers, beside the exact one of the integers. */
struct total {
    wide whole;
    double real, lost;
    bool known, has_real;
};

struct gathering {
    struct session *session;
    sqlite3_stmt *rows;
    int columns, keys;
    bool grouped;
    struct text key; /* for each key column: its type, and a number or a text with its NUL */
    struct map sums; /* from such a key to its measures */
};

static void add_measure(struct total *measure, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        measure->whole += sqlite3_value_int64(value);
    } else if (type == SQLITE_FLOAT) {
        double term = sqlite3_value_double(value);
        double sum = measure->real + term;
        measure->lost +=
            measure->real >= term ? (measure->real - sum) + term : (term - sum) + measure->real;
        measure->real = sum;
        measure->has_real = true;
    }
    measure->known |= type != SQLITE_NULL;
}

static void add_number_key(struct text *key, int type, int64_t number)
{
    char bytes[1 + sizeof number] = {(char)type};
    memcpy(bytes + 1, &number, sizeof number);
    text_add_bytes(key, bytes, sizeof bytes);
}

static void add_key(struct text *key, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type != SQLITE_TEXT) {
        add_number_key(key, type, sqlite3_value_int64(value));
        return;
    }
    const char *text = (const char *)sqlite3_value_text(value);
    text_add_char(key, SQLITE_TEXT);
    text_add_bytes(key, text, strlen(text) + 1);
}

static int gather_row(struct gathering *gathering, struct error *err)
{
    sqlite3_stmt *row = gathering->rows;
    struct text *key = &gathering->key;
    text_clear(key);
    if (gathering->grouped) {
        int64_t group =
            groups_index(&gathering->session->groups, sqlite3_column_value(row, 0), err);
        if (group < 0)
            return -1;
        add_number_key(key, SQLITE_INTEGER, group);
    }
    for (int i = gathering->grouped; i < gathering->keys; i++)
        add_key(key, sqlite3_column_value(row, i));
    struct total *measures = map_add(&gathering->sums, text_get(key), key->length, NULL);
    for (int i = gathering->keys; i < gathering->columns; i++)
        add_measure(measures++, sqlite3_column_value(row, i));
    return 0;
}

static void bind_keys(const struct gathering *gathering, sqlite3_stmt *insert, const char *key)
{
    for (int i = 0; i < gathering->keys; i++) {
        char type = *key++;
        if (type == SQLITE_TEXT) {
            sqlite3_bind_text(insert, 1 + i, key, -1, SQLITE_STATIC);
            key += strlen(key) + 1;
            continue;
        }
        int64_t number;
        memcpy(&number, key, sizeof number);
        key += sizeof number;
        if (i == 0 && gathering->grouped)
            sqlite3_bind_value(insert, 1, gathering->session->groups.labels[number]);
        else if (type != SQLITE_NULL)
            sqlite3_bind_int64(insert, 1 + i, number);
    }
}

static void bind_measure(sqlite3_stmt *insert, int place, const struct total *measure)
{
    if (measure->has_real)
        sqlite3_bind_double(insert, place, measure->real + measure->lost + (double)measure->whole);
    else if (measure->known)
        totals_bind_wide(insert, place, measure->whole);
}

static int store(const struct gathering *gathering, struct kept_totals *kept, struct error *err)
{
    struct text names = {0};
    for (int i = 0; i < gathering->columns; i++)
        text_printf(&names, "%s%s", i ? ", " : "",
                    i == 0 && gathering->grouped ? "label"
                                                 : sqlite3_column_name(gathering->rows, i));
    sqlite3_stmt *insert =
        totals_create(gathering->session, text_get(&names), gathering->columns, kept, err);
    text_free(&names);
    int result = insert ? 0 : -1;
    for (size_t row = 0; row < gathering->sums.count && result == 0; row++) {
        const struct total *measures = map_value_at(&gathering->sums, row);
        sqlite3_clear_bindings(insert);
        bind_keys(gathering, insert, map_key_at(&gathering->sums, row));
        for (int i = gathering->keys; i < gathering->columns; i++)
            bind_measure(insert, 1 + i, measures++);
        result = db_finish(gathering->session->db, insert, err);
    }
    sqlite3_finalize(insert);
    return result;
}

static bool is_column(sqlite3_stmt *rows, int column, const char *name)
{
    return strcmp(sqlite3_column_name(rows, column), name) == 0;
}

static int build(struct session *session, sqlite3_stmt *rows, struct kept_totals *kept,
                 struct error *err)
{
    struct gathering gathering = {.session = session,
                                  .rows = rows,
                                  .columns = sqlite3_column_count(rows),
                                  .grouped = is_column(rows, 0, "grp")};
    while (!is_column(rows, gathering.keys, "runs") && !is_column(rows, gathering.keys, "jobs"))
        gathering.keys++;
    gathering.sums.value_size = (size_t)(gathering.columns - gathering.keys) * sizeof(struct total);
    int more;
    while ((more = db_step(session->db, rows, err)) > 0 &&
           (more = gather_row(&gathering, err)) == 0)
        continue;
    if (more < 0 || store(&gathering, kept, err) < 0)
        kept->table = 0;
    sqlite3_reset(rows);
    map_free(&gathering.sums);
    text_free(&gathering.key);
    return kept->table ? 0 : -1;
}

int totals_provide_as(struct session *session, const char *source, const char *name,
                      struct error *err)
{
    sqlite3_stmt *rows = db_statement(session->db, source, err);
    struct kept_totals *kept =
        rows ? totals_find(session, source, is_column(rows, 0, "grp")) : NULL;
    if (!kept || (!kept->table && build(session, rows, kept, err) < 0))
        return -1;
    return totals_offer(session, name, kept, err);
}

int totals_provide(struct session *session, const char *file, const char *name, struct error *err)
{
    char *source = mem_printf("%s#%s", file, name);
    int result = totals_provide_as(session, source, name, err);
    free(source);
    return result;
}
