#include "reports/outline.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "base/asset.h"
#include "base/error.h"

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

static int read_line(void *outline, const char *section, const char *key, const char *text)
{
    json_t *texts = member(member(outline, section, json_object), key, json_array);
    return json_array_append_new(texts, json_string(text)) == 0;
}

json_t *outline_load(const char *asset)
{
    json_t *outline = json_object();
    int bad_line = ini_parse_string(asset_get(asset), read_line, outline);
    if (bad_line) {
        notice("%s:%d: not a line of an INI file", asset, bad_line);
        abort();
    }
    return outline;
}

const char *outline_text_at(const json_t *section, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(section, key), index));
}

const char *outline_text(const json_t *section, const char *key)
{
    return outline_text_at(section, key, 0);
}

size_t outline_count(const json_t *section, const char *key)
{
    const char *text = outline_text(section, key);
    return text ? strtoul(text, NULL, 10) : 0;
}

bool outline_says(const json_t *section, const char *key, const char *text)
{
    const char *given;
    for (size_t i = 0; (given = outline_text_at(section, key, i)); i++) {
        if (strcmp(given, text) == 0)
            return true;
    }
    return false;
}
