#include "site/collector_conf.h"

#include <unistd.h>

#include "base/file.h"
#include "collector/common/key_values.h"

enum { FILE_LIMIT = 1 << 20 };

char *collector_conf_path(const char *config_path, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(config_path);
    return g_build_filename(folder, name, NULL);
}

char *collector_conf_value(const char *path, const char *key)
{
    struct error ignored;
    g_autoptr(GString) text = g_string_new(NULL);
    file_read(path, FILE_LIMIT, text, &ignored);
    const char *found = "";
    for (struct key_values file = key_values_start(text->str, text->len); key_values_next(&file);)
        if (g_strcmp0(file.key, key) == 0)
            found = file.value;
    return *found ? g_strdup(found) : NULL;
}

int collector_conf_offer_spool(const char *path, const char *spool, struct error *err)
{
    g_autofree char *named = collector_conf_value(path, "spool");
    if (named)
        return 0;
    g_autoptr(GString) text = g_string_new(NULL);
    if (access(path, F_OK) == 0 && file_read(path, FILE_LIMIT, text, err) < 0)
        return -1;
    g_string_append_printf(text, "%sspool = %s\n", text->len ? "\n" : "", spool);
    return file_write(path, text->str, text->len, 0644, err) < 0 ? -1 : 1;
}
