#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"

static void reserve(struct text *text, size_t more)
{
    if (text->data && text->length + more < text->capacity)
        return;
    text->capacity = 2 * (text->length + more) + 64;
    text->data = mem_resize(text->data, text->capacity, 1);
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    reserve(text, length);
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char c)
{
    text_add_bytes(text, &c, 1);
}

void text_repeat(struct text *text, const char *string, long times)
{
    for (; times > 0; times--)
        text_add(text, string);
}

void text_printf(struct text *text, const char *format, ...)
{
    for (size_t wanted = 64;;) {
        reserve(text, wanted);
        size_t room = text->capacity - text->length;
        va_list args;
        va_start(args, format);
        int length = vsnprintf(text->data + text->length, room, format, args);
        va_end(args);
        wanted = length < 0 ? 0 : (size_t)length;
        if (wanted < room) {
            text->length += wanted;
            text->data[text->length] = '\0';
            return;
        }
    }
}

const char *text_get(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *string = text->data ? text->data : mem_alloc(1, 1);
    *text = (struct text){0};
    return string;
}

void text_clear(struct text *text)
{
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

char *string_trim(char *string)
{
    while (isspace((unsigned char)*string))
        string++;
    size_t length = strlen(string);
    while (length && isspace((unsigned char)string[length - 1]))
        string[--length] = '\0';
    return string;
}

void string_plain_spaces(char *string)
{
    for (const char *in = string; *in; in++) {
        if (string_starts_with(in, "\xc2\xa0")) {
            *string++ = ' ';
            in++;
        } else {
            *string++ = *in;
        }
    }
    *string = '\0';
}

size_t utf8_decode(const char *string, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* The program keeps the C locale, so that numbers always read the same; only this looks past it. */
static size_t code_width(uint32_t code)
{
    static locale_t utf8;
    if (code < 0x80)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t utf8_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        width += length ? code_width(code) : 1;
        string += length ? length : 1;
    }
    return width;
}

size_t string_count(const char *string, char c)
{
    size_t count = 0;
    for (; *string; string++)
        count += *string == c;
    return count;
}
