#include "collector/common/key_values.h"

#include <string.h>

#define BYTE_ORDER_MARKS "\xef\xbb\xbf\xfe\xff" /* the bytes of those of UTF-8 and UTF-16 */
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t"

struct key_values key_values_start(char *text, size_t length)
{
    bool is_cut = length >= KEY_VALUES_BYTES;
    length = is_cut ? KEY_VALUES_BYTES : length;
    char *out = text;
    /* Without its zero bytes, ASCII that was saved as UTF-16 is ASCII again. */
    for (size_t i = strspn(text, BYTE_ORDER_MARKS); i < length; i++)
        if (strncmp(text + i, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            *out++ = ' ';
            i++;
        } else if (text[i]) {
            *out++ = text[i];
        }
    *out = '\0';
    return (struct key_values){.rest = text, .is_cut = is_cut};
}

/* A line ends in LF, CR or both. */
static char *take_line(char **rest)
{
    const char *end = *rest + strcspn(*rest, "\r\n");
    bool has_both = end[0] == '\r' && end[1] == '\n';
    char *line = strsep(rest, "\r\n");
    if (has_both)
        ++*rest;
    return line;
}

/* A comment starts a line or follows a blank, so a path may hold these marks. */
static void cut_comment(char *line)
{
    for (char *mark = line; (mark = strpbrk(mark, "#;")); mark++)
        if (mark == line || strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            return;
        }
}

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

/* tolower() would follow the program's locale. */
static char *in_lower_case(char *text)
{
    for (char *letter = text; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    return text;
}

bool key_values_next(struct key_values *file)
{
    while (file->rest) {
        char *line = take_line(&file->rest);
        file->line++;
        file->key = file->value = NULL;
        if (file->is_cut && !file->rest)
            return true;
        cut_comment(line);
        char *key = trimmed(strsep(&line, "=:"));
        if (*key == '[' || (!*key && !line))
            continue;
        if (*key && line && !strpbrk(key, BLANKS)) {
            file->key = in_lower_case(key);
            file->value = trimmed(line);
        }
        return true;
    }
    return false;
}
