/* Reads the INI file into the settings, with inih. */
#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "base/config.h"
#include "base/file.h"
#include "base/suggest.h"

enum { FILE_LIMIT = 1 << 20, LINE_LIMIT = 4096 };

struct reader {
    struct config *config;
    const char *path;
    char *rest;
    const char *value; /* of the current line */
    int line;
    int failed_line; /* 0 while all is well */
    struct error *err;
};

/* Hands inih a line without its indentation, which it would take for a continuation, and without
 * its value, which may be longer than the 200 bytes that inih has room for. */
static char *next_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    if (!reader->rest || reader->failed_line)
        return NULL;
    const char *line = g_strstrip(strsep(&reader->rest, "\n"));
    reader->line++;
    if (line[0] == '#' || line[0] == ';')
        line = "";
    if (strlen(line) > LINE_LIMIT) {
        error_set(reader->err, "the line is longer than %d bytes", LINE_LIMIT);
        reader->failed_line = reader->line;
        return NULL;
    }
    size_t head = line[0] == '[' ? strlen(line) : strcspn(line, "=:");
    head += line[head] != '\0';
    reader->value = line + head + strspn(line + head, " \t");
    snprintf(buffer, (size_t)size - 1, "%.*s\n", (int)head, line);
    return buffer;
}

static char *key_for(const char *section, const char *name)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(section));
    g_autofree char *key = g_strconcat(trimmed, ".", name, NULL);
    return g_strdelimit(g_ascii_strdown(key, -1), "-", '_');
}

static int unknown_key(const char *key, struct error *err)
{
    const char *name = strrchr(key, '.') + 1;
    int section_length = (int)(name - key - 1);
    struct suggestion in_section = {.typed = name};
    struct suggestion anywhere = {.typed = key};
    const char *elsewhere = NULL;
    for (size_t i = 0; i < setting_count; i++) {
        const char *known = settings[i].key;
        const char *known_name = strrchr(known, '.') + 1;
        if (strncmp(known, key, (size_t)section_length + 1) == 0)
            suggest_consider(&in_section, known_name);
        else if (strcmp(known_name, name) == 0 && !elsewhere)
            elsewhere = known;
        suggest_consider(&anywhere, known);
    }
    if (elsewhere && !in_section.hint[0])
        return error_set(err, "'%s' is not a key of [%.*s]; did you mean it under [%.*s]?", name,
                         section_length, key, (int)strcspn(elsewhere, "."), elsewhere);
    const char *hint = in_section.hint[0] ? in_section.hint : anywhere.hint;
    return error_set(err, "'%s' is not a key of [%.*s]%s", name, section_length, key,
                     hint[0] ? hint : "; 'mpicensus help settings' lists them");
}

/* The value without its quotes or the comment after it. */
static char *bare_value(const char *value)
{
    const char *closing = value[0] && strchr("\"'", value[0]) ? strchr(value + 1, value[0]) : NULL;
    if (closing && strchr("#;", closing[1 + strspn(closing + 1, " \t")]))
        return g_strndup(value + 1, (size_t)(closing - value - 1));
    size_t length = 0;
    while (value[length] &&
           !(strchr("#;", value[length]) && (!length || isblank(value[length - 1]))))
        length++;
    return g_strstrip(g_strndup(value, length));
}

static int apply(struct reader *reader, const char *key, const char *written)
{
    const struct setting *setting = setting_find(key);
    if (!setting)
        return unknown_key(key, reader->err);
    g_autofree char *value = bare_value(written);
    const char *slash = strrchr(reader->path, '/');
    bool is_path = setting->type == SETTING_PATH || setting->type == SETTING_PATHS;
    bool relative = is_path && slash && value[0] && value[0] != '/';
    int folder_length = relative ? (int)(slash + 1 - reader->path) : 0;
    g_autofree char *full = g_strdup_printf("%.*s%s", folder_length, reader->path, value);
    int result = config_set(reader->config, CONFIG_FILE, key, full, reader->err);
    return result < 0 ? error_context(reader->err, "%s", strrchr(key, '.') + 1) : 0;
}

static int on_pair(void *context, const char *section, const char *name, const char *value)
{
    struct reader *reader = context;
    g_autofree char *key = key_for(section, name);
    (void)value;
    if (apply(reader, key, reader->value) < 0)
        reader->failed_line = reader->line;
    return 1;
}

int config_read_file(struct config *config, const char *path, struct error *err)
{
    g_autofree char *text = file_read_text(path, FILE_LIMIT, err);
    if (!text)
        return -1;
    string_plain_spaces(text);
    struct reader reader = {.config = config, .path = path, .rest = text, .err = err};
    int bad_line = ini_parse_stream(next_line, &reader, on_pair, &reader);
    if (bad_line)
        return error_set(err, "%s:%d: expected [section] or key = value", path, bad_line);
    return reader.failed_line ? error_context(err, "%s:%d", path, reader.failed_line) : 0;
}
