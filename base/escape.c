#include "base/escape.h"

#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* Writes a stand-in for the character and returns true, or returns false to keep it. */
typedef bool replacer(GString *out, uint32_t code);

static void escape(GString *out, const char *string, replacer *replace)
{
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (!length)
            g_string_append(out, REPLACEMENT);
        else if (!replace(out, code))
            g_string_append_len(out, string, (gssize)length);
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

static bool replace_html(GString *out, uint32_t code)
{
    static const char *const entities[] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    bool refused_by_xml = code == 0xfffe || code == 0xffff;
    bool white_space = code == '\n' || code == '\t';
    if (code <= '>' && entities[code])
        g_string_append(out, entities[code]);
    else if ((is_control(code) && !white_space) || changes_direction(code) || refused_by_xml)
        g_string_append(out, REPLACEMENT);
    else
        return false;
    return true;
}

void escape_html(GString *out, const char *string)
{
    escape(out, string, replace_html);
}

static bool replace_json(GString *out, uint32_t code)
{
    if (code == '"' || code == '\\')
        g_string_append_printf(out, "\\%c", (char)code);
    else if (is_control(code) || changes_direction(code))
        g_string_append_printf(out, "\\u%04x", code);
    else
        return false;
    return true;
}

void escape_json(GString *out, const char *string)
{
    g_string_append_c(out, '"');
    escape(out, string, replace_json);
    g_string_append_c(out, '"');
}

static bool replace_csv(GString *out, uint32_t code)
{
    if (code == '"')
        g_string_append(out, "\"\"");
    else if (is_control(code) && !strchr("\t\r\n", (int)code))
        g_string_append(out, REPLACEMENT);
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

void escape_csv(GString *out, const char *string)
{
    const char *quote = strpbrk(string, ",;\"\t\r\n") ? "\"" : "";
    g_string_append(out, quote);
    if (is_formula(string))
        g_string_append_c(out, '\'');
    escape(out, string, replace_csv);
    g_string_append(out, quote);
}

static bool replace_terminal(GString *out, uint32_t code)
{
    if (is_control(code))
        g_string_append_printf(out, "\\x%02x", code);
    else if (changes_direction(code))
        g_string_append_printf(out, "\\u%04x", code);
    else
        return false;
    return true;
}

void escape_terminal(GString *out, const char *string)
{
    escape(out, string, replace_terminal);
}

void escape_shell(GString *out, const char *string)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+.,/:@%";
    bool is_plain = string[0] && !string[strspn(string, plain)];
    g_autofree char *word = is_plain ? g_strdup(string) : g_shell_quote(string);
    g_string_append(out, word);
}
