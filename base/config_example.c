#include "base/config_example.h"

#include <string.h>

#include "base/wrap.h"

enum { WIDTH = 100 };

int setting_section_length(const struct setting *setting)
{
    return (int)strcspn(setting->key, ".");
}

const char *setting_name(const struct setting *setting)
{
    return setting->key + setting_section_length(setting) + 1;
}

bool setting_opens_section(const struct setting *setting)
{
    size_t length = (size_t)setting_section_length(setting) + 1;
    return setting == settings || strncmp(setting[-1].key, setting->key, length) != 0;
}

const char *setting_form(const struct setting *setting)
{
    static const char *const forms[] = {
        [SETTING_TEXT] = "text",        [SETTING_PATH] = "path",
        [SETTING_PATHS] = "paths",      [SETTING_ZONE] = "zone",
        [SETTING_BOOL] = "yes|no",      [SETTING_INTEGER] = "integer",
        [SETTING_NUMBER] = "number",    [SETTING_FRACTION] = "fraction",
        [SETTING_SECONDS] = "duration", [SETTING_BYTES] = "size"};
    return setting->choices ? setting->choices : forms[setting->type];
}

static void write_setting(GString *out, const struct config *config, const struct setting *setting)
{
    const char *name = setting_name(setting);
    g_string_append(out, "\n# ");
    wrap_text(out, setting->help, "# ", WIDTH);
    if (config_layer_of(config, setting->key) == CONFIG_DEFAULT) {
        g_string_append_printf(out, "#%s =%s%s\n", name, setting->fallback[0] ? " " : "",
                               setting->fallback);
        return;
    }
    for (const char *const *value = config_paths(config, setting->key); *value; value++)
        g_string_append_printf(out, strpbrk(*value, "#;") ? "%s = \"%s\"\n" : "%s = %s\n", name,
                               *value);
}

void config_write_example(GString *out, const struct config *config)
{
    g_string_append(
        out, "# The configuration of mpicensus. A key after # shows its default.\n"
             "# 'man mpicensus.conf' has the syntax, and 'mpicensus config' checks the file.\n");
    for (size_t i = 0; i < setting_count; i++) {
        if (setting_opens_section(&settings[i]))
            g_string_append_printf(out, "\n[%.*s]\n", setting_section_length(&settings[i]),
                                   settings[i].key);
        write_setting(out, config, &settings[i]);
    }
}
