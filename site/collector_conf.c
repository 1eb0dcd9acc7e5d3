#include "site/collector_conf.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { FILE_LIMIT = 1 << 20 };

static char *beside(const char *config_path, const char *name)
{
    char *folder = file_folder_of(config_path);
    char *path = mem_printf("%s/%s", folder, name);
    free(folder);
    return path;
}

char *collector_conf_path(const char *config_path)
{
    return beside(config_path, "collector.conf");
}

char *collector_conf_rollout_path(const char *config_path)
{
    return beside(config_path, "rollout.conf");
}

/* A comment starts a line or follows a blank, so a path may hold these marks. */
static void cut_comment(char *line)
{
    for (char *mark = line; (mark = strpbrk(mark, "#;")); mark++)
        if (mark == line || isblank((unsigned char)mark[-1])) {
            *mark = '\0';
            return;
        }
}

static char *unquoted(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* The syntax is that of collector/common/site_file.c, which is not linked into the tool. */
char *collector_conf_value(const char *path, const char *key)
{
    struct error ignored;
    char *text = file_read_text(path, FILE_LIMIT, &ignored);
    if (text)
        string_plain_spaces(text);
    const char *found = NULL;
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        cut_comment(line);
        char *name = strsep(&line, "=:");
        if (line && strcasecmp(string_trim(name), key) == 0)
            found = unquoted(string_trim(line));
    }
    char *value = found && found[0] ? mem_strdup(found) : NULL;
    free(text);
    return value;
}

int collector_conf_offer_spool(const char *path, const char *spool, struct error *err)
{
    char *named = collector_conf_value(path, "spool");
    if (named) {
        free(named);
        return 0;
    }
    struct text text = {0};
    int result = access(path, F_OK) == 0 ? file_read(path, FILE_LIMIT, &text, err) : 0;
    text_printf(&text, "%sspool = %s\n", text.length ? "\n" : "", spool);
    if (result == 0)
        result = file_write(path, text.data, text.length, 0644, err);
    text_free(&text);
    return result < 0 ? -1 : 1;
}
