#include "base/wrap.h"

#include <string.h>

static size_t last_line_width(const GString *text)
{
    const char *start = text->str;
    const char *line_break = memrchr(start, '\n', text->len);
    return utf8_width(line_break ? line_break + 1 : start);
}

static void wrap_line(GString *out, char *line, const char *indent, size_t width)
{
    size_t column = last_line_width(out);
    bool first = true;
    for (char *word; (word = strsep(&line, " "));) {
        if (!word[0])
            continue;
        size_t word_width = utf8_width(word);
        if (!first && column + 1 + word_width > width) {
            g_string_append_printf(out, "\n%s", indent);
            column = utf8_width(indent);
        } else if (!first) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, word);
        column += word_width;
        first = false;
    }
    g_string_append_c(out, '\n');
}

void wrap_text(GString *out, const char *prose, const char *indent, size_t width)
{
    g_autofree char *copy = g_strdup(prose);
    char *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (line != copy && line[0])
            g_string_append(out, indent);
        wrap_line(out, line, indent, width);
    }
}
