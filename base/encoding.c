#include "base/encoding.h"

#include <ctype.h>
#include <string.h>

static bool append_converted(GString *out, const char *start, const char *end, const char *encoding)
{
    size_t length;
    g_autofree char *utf8 = g_convert(start, end - start, "UTF-8", encoding, NULL, &length, NULL);
    if (utf8)
        g_string_append_len(out, utf8, (gssize)length);
    else
        g_string_append_len(out, start, end - start);
    return utf8 != NULL;
}

static bool is_in_word(char byte)
{
    return !isascii(byte) || g_ascii_isalnum(byte);
}

void encoding_decode(GString *bytes)
{
    if (g_utf8_validate(bytes->str, (gssize)bytes->len, NULL))
        return;
    g_autoptr(GString) raw = g_string_new_len(bytes->str, (gssize)bytes->len);
    const char *at = raw->str;
    const char *end = at + raw->len;
    g_string_truncate(bytes, 0);
    for (const char *word; !g_utf8_validate(at, end - at, &word);) {
        if (!*word) {
            g_string_append_len(bytes, at, word + 1 - at);
            at = word + 1;
            continue;
        }
        while (word > at && is_in_word(word[-1]))
            word--;
        g_string_append_len(bytes, at, word - at);
        for (at = word; is_in_word(*at);)
            at++;
        append_converted(bytes, word, at, "WINDOWS-1252");
    }
    g_string_append_len(bytes, at, end - at);
}

bool encoding_is_utf16(const GString *bytes)
{
    return g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
}

bool encoding_decode_start(GString *bytes)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (encoding_is_utf16(bytes)) {
        g_autoptr(GString) raw = g_string_new_len(bytes->str, (gssize)bytes->len);
        if (!append_converted(g_string_truncate(bytes, 0), raw->str, raw->str + raw->len, "UTF-16"))
            return false;
    }
    if (g_str_has_prefix(bytes->str, mark))
        g_string_erase(bytes, 0, (gssize)strlen(mark));
    encoding_decode(bytes);
    return true;
}
