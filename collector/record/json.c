#include "collector/record/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum { FIRST_CAPACITY = 4096 };

static void append(struct json *json, const char *bytes, size_t length)
{
    if (json->length + length > json->capacity && !json->has_failed) {
        size_t capacity = 2 * json->capacity + length + FIRST_CAPACITY;
        char *text = realloc(json->text, capacity);
        json->has_failed = !text;
        json->text = text ? text : json->text;
        json->capacity = capacity;
    }
    if (json->has_failed || length == 0)
        return;
    memcpy(json->text + json->length, bytes, length);
    json->length += length;
}

/* The length of the well-formed UTF-8 character at `text`, or 0. See table 3-7 of Unicode. */
static size_t character_length(const unsigned char *text)
{
    static const struct {
        unsigned char first_low, first_high, second_low, second_high, length;
    } forms[] = {
        {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3},
        {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4},
        {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
    };
    if (text[0] < 0x80)
        return 1;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        if (text[0] < forms[i].first_low || text[0] > forms[i].first_high ||
            text[1] < forms[i].second_low || text[1] > forms[i].second_high)
            continue;
        for (size_t at = 2; at < forms[i].length; at++)
            if (text[at] < 0x80 || text[at] > 0xbf)
                return 0;
        return forms[i].length;
    }
    return 0;
}

static void append_quoted(struct json *json, const char *text)
{
    append(json, "\"", 1);
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        char escape[sizeof "\\u0000"];
        if (length == 0)
            append(json, REPLACEMENT_CHARACTER, strlen(REPLACEMENT_CHARACTER));
        else if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            append(json, escape,
                   (size_t)snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*text));
        else
            append(json, text, length);
        text += length ? length : 1;
    }
    append(json, "\"", 1);
}

static void begin_value(struct json *json, const char *name)
{
    if (json->length > 0 && !strchr("{[", json->text[json->length - 1]))
        append(json, ",", 1);
    if (name) {
        append_quoted(json, name);
        append(json, ":", 1);
    }
}

void json_begin(struct json *json, const char *name, char bracket)
{
    begin_value(json, name);
    append(json, &bracket, 1);
}

void json_end(struct json *json, char bracket)
{
    append(json, &bracket, 1);
}

void json_count(struct json *json, const char *name, uint64_t number)
{
    char digits[sizeof "9223372036854775807"], *first = digits + sizeof digits;
    number = number > INT64_MAX ? INT64_MAX : number;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    begin_value(json, name);
    append(json, first, (size_t)(digits + sizeof digits - first));
}

void json_counts(struct json *json, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_count(json, NULL, numbers[i]);
}

void json_text(struct json *json, const char *name, const char *text)
{
    if (!text)
        return;
    begin_value(json, name);
    append_quoted(json, text);
}

void json_members(struct json *json, const char *members, size_t length)
{
    begin_value(json, NULL);
    append(json, members, length);
}

void json_newline(struct json *json)
{
    append(json, "\n", 1);
}
