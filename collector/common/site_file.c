#include "collector/common/site_file.h"

#include "collector/common/debug.h"
#include "collector/common/system.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARKS "\xef\xbb\xbf\xfe\xff" /* the bytes of those of UTF-8 and UTF-16 */
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t"

enum { SITE_FILE_BYTES = 65536 };

static const struct {
    const char *name;
    bool is_list; /* a second line adds to the first */
} keys[SITE_KEYS] = {
    [SITE_SPOOL] = {"spool", false},
    [SITE_DISABLE] = {"disable", false},
    [SITE_SKIP_EXECUTABLES] = {"skip_executables", true},
    [SITE_SKIP_USERS] = {"skip_users", true},
    [SITE_CPU_UNIT] = {"cpu_unit", false},
    [SITE_EVENTS] = {"events", true},
};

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

static void cut_comment(char *line)
{
    for (char *mark = line; (mark = strpbrk(mark, "#;")); mark++)
        if (mark == line || strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            return;
        }
}

static void store(struct site_file *site, enum site_key key, const char *value)
{
    char *earlier = site->values[key];
    if (earlier && keys[key].is_list) {
        if (asprintf(&site->values[key], "%s %s", earlier, value) < 0)
            site->values[key] = NULL;
    } else {
        site->values[key] = *value ? strdup(value) : NULL;
    }
    free(earlier);
}

static void read_line(struct site_file *site, char *line, const char *path)
{
    cut_comment(line);
    const char *name = trimmed(strsep(&line, "=:"));
    for (enum site_key key = 0; line && key < SITE_KEYS; key++)
        if (strcasecmp(name, keys[key].name) == 0) {
            store(site, key, trimmed(line));
            return;
        }
    if (*name && *name != '[')
        debug("%s: passing over \"%s\", which is no \"key = value\" that is known", path, name);
}

/* Without its zero bytes, ASCII that was saved as UTF-16 is ASCII again. */
static void make_plain(char *text, size_t length)
{
    char *out = text;
    for (size_t i = strspn(text, BYTE_ORDER_MARKS); i < length; i++)
        if (strncmp(text + i, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            *out++ = ' ';
            i++;
        } else if (text[i]) {
            *out++ = text[i];
        }
    *out = '\0';
}

void site_file_read(struct site_file *site, const char *path)
{
    *site = (struct site_file){0};
    size_t length;
    char *text = small_file_read(path, SITE_FILE_BYTES, &length);
    if (!text) {
        debug("no site file at %s: %m", path);
        return;
    }
    make_plain(text, length);
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
        if (rest || length < SITE_FILE_BYTES)
            read_line(site, line, path);
        else
            debug("%s: passing over all after the first %d bytes", path, SITE_FILE_BYTES);
    free(text);
}

bool site_file_lists(const struct site_file *site, enum site_key key, const char *name)
{
    char *patterns = name && site->values[key] ? strdup(site->values[key]) : NULL;
    bool is_listed = false;
    for (char *rest = patterns, *pattern; !is_listed && (pattern = strsep(&rest, ",;" BLANKS));) {
        const char *subject = strchr(pattern, '/') ? name : path_last_part(name);
        is_listed = *pattern && fnmatch(pattern, subject, 0) == 0;
    }
    free(patterns);
    return is_listed;
}

void site_file_free(struct site_file *site)
{
    for (enum site_key key = 0; key < SITE_KEYS; key++)
        free(site->values[key]);
}
