#include "base/text.h"

void text_repeat(GString *text, const char *string, long times)
{
    for (; times > 0; times--)
        g_string_append(text, string);
}

size_t string_count(const char *string, char c)
{
    size_t count = 0;
    for (; *string; string++)
        count += *string == c;
    return count;
}

void string_plain_spaces(char *string)
{
    for (const char *in = string; *in; in++) {
        if (in[0] == '\xc2' && in[1] == '\xa0') {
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
    *code = (unsigned char)*string;
    if (*code < 0x80)
        return 1;
    *code = g_utf8_get_char_validated(string, -1);
    return g_unichar_validate(*code) ? (size_t)(g_utf8_next_char(string) - string) : 0;
}

size_t utf8_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (length <= 1)
            width++;
        else if (!g_unichar_iszerowidth(code))
            width += g_unichar_iswide(code) ? 2 : 1;
        string += MAX(length, 1);
    }
    return width;
}
