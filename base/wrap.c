#include "base/wrap.h"

#include <string.h>

#include "base/memory.h"

static size_t last_line_width(const struct text *text)
{
    const char *start = text_get(text);
    const char *line_break = memrchr(start, '\n', text->length);
    return utf8_width(line_break ? line_break + 1 : start);
}

static void wrap_line(struct text *out, char *line, const char *indent, size_t width)
{
    size_t column = last_line_width(out);
    bool first = true;
    for (char *word; (word = strsep(&line, " "));) {
        if (!word[0])
            continue;
        size_t word_width = utf8_width(word);
        if (!first && column + 1 + word_width > width) {
            text_printf(out, "\n%s", indent);
            column = utf8_width(indent);
        } else if (!first) {
            text_add_char(out, ' ');
            column++;
        }
        text_add(out, word);
        column += word_width;
        first = false;
    }
    text_add_char(out, '\n');
}

void wrap_text(struct text *out, const char *prose, const char *indent, size_t width)
{
    char *copy = mem_strdup(prose);
    char *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (line != copy && line[0])
            text_add(out, indent);
        wrap_line(out, line, indent, width);
    }
    free(copy);
}
