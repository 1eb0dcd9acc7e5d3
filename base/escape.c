#include "base/escape.h"

#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* Writes a stand-in for the character and returns true, or returns false to keep it. */
typedef bool replacer(struct text *out, uint32_t code);

static void escape(struct text *out, const char *string, replacer *replace)
{
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (!length)
            text_add(out, REPLACEMENT);
        else if (!replace(out, code))
            text_add_bytes(out, string, length);
        string += length ? length : 1;
    }
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

static bool changes_direction(uint32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool replace_html(struct text *out, uint32_t code)
{
    static const char *const entities[] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    bool refused_by_xml = code == 0xfffe || code == 0xffff;
    bool white_space = code == '\n' || code == '\t';
    if (code <= '>' && entities[code])
        text_add(out, entities[code]);
    else if ((is_control(code) && !white_space) || changes_direction(code) || refused_by_xml)
        text_add(out, REPLACEMENT);
    else
        return false;
    return true;
}

void escape_html(struct text *out, const char *string)
{
    escape(out, string, replace_html);
}

static bool replace_json(struct text *out, uint32_t code)
{
    if (code == '"' || code == '\\')
        text_printf(out, "\\%c", (char)code);
    else if (is_control(code) || changes_direction(code))
        text_printf(out, "\\u%04x", code);
    else
        return false;
    return true;
}

void escape_json(struct text *out, const char *string)
{
    text_add_char(out, '"');
    escape(out, string, replace_json);
    text_add_char(out, '"');
}

static bool replace_csv(struct text *out, uint32_t code)
{
    if (code == '"')
        text_add(out, "\"\"");
    else if (is_control(code) && !strchr("\t\r\n", (int)code))
        text_add(out, REPLACEMENT);
    else
        return false;
    return true;
}

static bool is_formula(const char *string)
{
    if (!string[0] || !strchr("=+-@\t\r", string[0]))
        return false;
    char *end;
    (void)strtod(string, &end);
    return *end != '\0';
}

void escape_csv(struct text *out, const char *string)
{
    const char *quote = strpbrk(string, ",;\"\t\r\n") ? "\"" : "";
    text_add(out, quote);
    if (is_formula(string))
        text_add_char(out, '\'');
    escape(out, string, replace_csv);
    text_add(out, quote);
}

static bool replace_terminal(struct text *out, uint32_t code)
{
    if (is_control(code))
        text_printf(out, "\\x%02x", code);
    else if (changes_direction(code))
        text_printf(out, "\\u%04x", code);
    else
        return false;
    return true;
}

void escape_terminal(struct text *out, const char *string)
{
    escape(out, string, replace_terminal);
}

void escape_shell(struct text *out, const char *string)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,/:@%";
    if (string[0] && !string[strspn(string, plain)]) {
        text_add(out, string);
        return;
    }
    text_add_char(out, '\'');
    for (; *string; string++) {
        if (*string == '\'')
            text_add(out, "'\\''");
        else
            text_add_char(out, *string);
    }
    text_add_char(out, '\'');
}
