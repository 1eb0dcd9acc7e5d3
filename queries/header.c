#include "queries/header.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

/* docs/own-queries.md explains them. */
static const struct header_key plot_keys[] = {
    {"plot.kind", KEY_TEXT, PLOT_KINDS}, {"plot.title", KEY_TEXT, NULL},
    {"plot.bars-title", KEY_TEXT, NULL}, {"plot.x", KEY_TEXT, NULL},
    {"plot.y", KEY_TEXT, NULL},          {"plot.shade", KEY_TEXT, NULL},
    {"plot.log", KEY_LIST, "x|y|shade"}, {"plot.whole", KEY_LIST, "x|y|shade"},
    {"plot.dates", KEY_LIST, "x"},       {"plot.bytes", KEY_LIST, "x|y|shade"},
    {"plot.keys", KEY_LIST, NULL},       {"plot.series", KEY_REPEATED, NULL},
    {"plot.split", KEY_TEXT, NULL},      {"plot.rank", KEY_TEXT, NULL},
    {"plot.spread", KEY_TEXT, NULL},     {"plot.panel", KEY_TEXT, NULL},
    {"plot.rows", KEY_TEXT, NULL},       {0}};

static const char KEY_LETTERS[] = G_CSET_a_2_z G_CSET_A_2_Z "._-";

int choice_index(const char *word, const char *choices)
{
    g_auto(GStrv) list = g_strsplit(choices ? choices : "", "|", 0);
    for (int i = 0; list[i]; i++)
        if (strcmp(list[i], word) == 0)
            return i;
    return -1;
}

static struct section *section_new(const char *kind, const char *name)
{
    struct section *section = g_new0(struct section, 1);
    section->kind = kind;
    section->name = g_strdup(name);
    section->values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    section->body = g_string_new(NULL);
    return section;
}

static void section_free(void *data)
{
    struct section *section = data;
    g_hash_table_unref(section->values);
    g_string_free(section->body, TRUE);
    g_free(section->name);
    g_free(section);
}

struct section *section_find(const GPtrArray *sections, const char *kind, const char *name)
{
    for (guint i = 0; i < sections->len; i++) {
        struct section *section = sections->pdata[i];
        if (strcmp(section->kind, kind) == 0 && g_strcmp0(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const char *const *section_list(const struct section *section, const char *key)
{
    static const char *const empty[] = {NULL};
    for (; section; section = section->parent) {
        const GPtrArray *values = g_hash_table_lookup(section->values, key);
        if (values)
            return (const char *const *)values->pdata;
    }
    return empty;
}

const char *section_text(const struct section *section, const char *key)
{
    return section_list(section, key)[0];
}

size_t section_count(const struct section *section, const char *key)
{
    const char *text = section_text(section, key);
    return text ? strtoul(text, NULL, 10) : 0;
}

bool section_has(const struct section *section, const char *key, const char *value)
{
    return value && g_strv_contains(section_list(section, key), value);
}

static int add_value(struct section *section, const struct header_key *key, const char *value,
                     struct error *err)
{
    GPtrArray *values = g_hash_table_lookup(section->values, key->name);
    if (values && key->form == KEY_TEXT)
        return error_set(err, "'%s' is given twice", key->name);
    if (key->choices && choice_index(value, key->choices) < 0)
        return error_set(err, "'%s' takes %s, and not '%s'", key->name, key->choices, value);
    if (!values) {
        values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(section->values, (char *)key->name, values);
    }
    g_ptr_array_insert(values, (int)values->len - 1, g_strdup(value));
    return 0;
}

static int add_line(GPtrArray *sections, const struct header_key *key, const char *value,
                    struct error *err)
{
    struct section *section = sections->pdata[sections->len - 1];
    if (!value[0])
        return error_set(err, "'%s' has no value", key->name);
    if (key->form == KEY_SECTION && section_find(sections, key->name, value))
        return error_set(err, "there is already a %s '%s'", key->name, value);
    if (key->form == KEY_SECTION) {
        g_ptr_array_add(sections, section_new(key->name, value));
        return 0;
    }
    if (key->form != KEY_LIST)
        return add_value(section, key, value, err);
    g_auto(GStrv) items = g_strsplit_set(value, ", \t", 0);
    for (char **item = items; *item; item++)
        if (**item && add_value(section, key, *item, err) < 0)
            return -1;
    return 0;
}

/* The key that starts `line`, or NULL. If the word before the colon looks like a mistyped key,
 * `mistake` says so. */
static const struct header_key *key_of(const char *line, const struct header_key *keys,
                                       struct error *mistake)
{
    line += strspn(line, " \t");
    size_t length = strspn(line, KEY_LETTERS);
    if (!length || line[length + strspn(line + length, " \t")] != ':')
        return NULL;
    g_autofree char *word = g_ascii_strdown(line, (gssize)length);
    const struct header_key *lists[] = {keys, plot_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct header_key *key = lists[i]; key->name; key++)
            if (strcmp(key->name, word) == 0)
                return key;
    struct suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct header_key *key = lists[i]; key->name; key++)
            suggest_consider(&suggestion, key->name);
    if (suggestion.hint[0] || strchr(word, '.'))
        error_write(mistake, false, "there is no key '%s'%s", word, suggestion.hint);
    return NULL;
}

/* Gives the value that starts at `lines[*at]`, and moves `at` to its last line. */
static char *whole_value(char **lines, size_t *at, const char *mark, const struct header_key *keys)
{
    GString *value = g_string_new(g_strstrip(strchr(lines[*at], ':') + 1));
    for (char *next; (next = lines[*at + 1]) && g_str_has_prefix(next, mark); ++*at) {
        struct error ignored;
        next += strlen(mark);
        if (strspn(next, " \t") < 2 || key_of(next, keys, &ignored))
            break;
        g_string_append_printf(value, " %s", g_strstrip(next));
    }
    return g_strstrip(g_string_free(value, FALSE));
}

static int read_line(GPtrArray *sections, char **lines, size_t *at, const char *mark,
                     const struct header_key *keys, struct error *err)
{
    GString *body = ((struct section *)sections->pdata[sections->len - 1])->body;
    const char *line = lines[*at] + strspn(lines[*at], " \t");
    bool marked = g_str_has_prefix(line, mark);
    struct error mistake = {0};
    const struct header_key *key = marked ? key_of(line + strlen(mark), keys, &mistake) : NULL;
    if (key && (key->form == KEY_SECTION || !body->len)) {
        g_autofree char *value = whole_value(lines, at, mark, keys);
        return add_line(sections, key, value, err);
    }
    if (body->len || (line[0] && !marked))
        g_string_append_printf(body, "%s\n", lines[*at]);
    else if (mistake.text[0])
        return error_set(err, "%s", mistake.text);
    return 0;
}

GPtrArray *header_parse(const char *text, const char *mark, const struct header_key *keys,
                        struct error *err)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    g_ptr_array_add(sections, section_new("", NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (size_t at = 0; lines[at]; at++) {
        if (read_line(sections, lines, &at, mark, keys, err) < 0) {
            error_write_context(err, "line %zu", at + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&sections);
}
