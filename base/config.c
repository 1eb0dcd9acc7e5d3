#include "base/config.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "build_info.h"

const struct setting settings[] = {
#define SETTING(key, type, fallback, help) {key, SETTING_##type, NULL, fallback, help},
#define CHOICE(key, choices, fallback, help) {key, SETTING_CHOICE, choices, fallback, help},
#include "settings.def"
};
const size_t setting_count = G_N_ELEMENTS(settings);

struct value {
    enum config_layer layer;
    char **texts; /* ends with NULL; only a list of paths has more than one */
    size_t count;
    double number;
};

struct config {
    struct value values[G_N_ELEMENTS(settings)];
};

const struct setting *setting_find(const char *key)
{
    for (size_t i = 0; i < setting_count; i++)
        if (strcmp(settings[i].key, key) == 0)
            return &settings[i];
    return NULL;
}

static size_t index_of(const char *key)
{
    const struct setting *setting = setting_find(key);
    if (!setting) {
        notice("this build lacks the setting %s", key);
        abort();
    }
    return (size_t)(setting - settings);
}

static char *match_choice(const char *choices, const char *text, struct error *err)
{
    struct suggestion suggestion = {.typed = text};
    g_auto(GStrv) list = g_strsplit(choices, "|", 0);
    for (char **choice = list; *choice; choice++) {
        if (strcasecmp(*choice, text) == 0)
            return g_strdup(*choice);
        suggest_consider(&suggestion, *choice);
    }
    error_set(err, "'%s' is not one of %s%s", text, choices, suggestion.hint);
    return NULL;
}

static int check_value(enum setting_type type, const char *text, double *number, struct error *err)
{
    bool yes = false;
    int64_t whole = 0;
    int result = 0;
    switch (type) {
    case SETTING_BOOL:
        result = parse_bool(text, &yes, err);
        *number = yes;
        return result;
    case SETTING_INTEGER:
        result = parse_integer(text, &whole, err);
        *number = (double)whole;
        return result == 0 && *number > 0x1p53 ? error_set(err, "'%s' is too large", text) : result;
    case SETTING_NUMBER:
        return parse_number(text, number, err);
    case SETTING_FRACTION:
        return parse_fraction(text, number, err);
    case SETTING_SECONDS:
        return parse_seconds(text, number, err);
    case SETTING_BYTES:
        return parse_bytes(text, number, err);
    case SETTING_ZONE:
        return clock_check_zone(text, err);
    default:
        return 0;
    }
}

static void clear_value(struct value *value)
{
    g_strfreev(value->texts);
    *value = (struct value){.number = NAN};
}

int config_set(struct config *config, enum config_layer layer, const char *key, const char *text,
               struct error *err)
{
    const struct setting *setting = &settings[index_of(key)];
    struct value *value = &config->values[setting - settings];
    if (!text[0]) {
        clear_value(value);
        text = setting->fallback;
        layer = CONFIG_DEFAULT;
        if (!text[0])
            return 0;
    }
    double number = NAN;
    if (check_value(setting->type, text, &number, err) < 0)
        return -1;
    char *copy = setting->choices ? match_choice(setting->choices, text, err) : g_strdup(text);
    if (!copy)
        return -1;
    if (setting->type != SETTING_PATHS || value->layer != layer)
        clear_value(value);
    value->texts = g_realloc_n(value->texts, value->count + 2, sizeof(char *));
    value->texts[value->count++] = copy;
    value->texts[value->count] = NULL;
    value->number = number;
    value->layer = layer;
    return 0;
}

struct config *config_new(void)
{
    struct config *config = g_malloc0(sizeof *config);
    for (size_t i = 0; i < setting_count; i++) {
        struct error err;
        if (config_set(config, CONFIG_DEFAULT, settings[i].key, "", &err) < 0) {
            notice("the default of %s is wrong: %s", settings[i].key, err.text);
            abort();
        }
    }
    return config;
}

void config_free(struct config *config)
{
    for (size_t i = 0; config && i < setting_count; i++)
        clear_value(&config->values[i]);
    free(config);
}

const char *config_default_path(void)
{
    const char *path = getenv("MPICENSUS_CONFIG");
    return path && path[0] ? path : SYSCONFDIR "/mpicensus/mpicensus.conf";
}

const char *const *config_paths(const struct config *config, const char *key)
{
    static const char *const none[] = {NULL};
    const struct value *value = &config->values[index_of(key)];
    return value->count ? (const char *const *)value->texts : none;
}

const char *config_text(const struct config *config, const char *key)
{
    return config_paths(config, key)[0];
}

double config_number(const struct config *config, const char *key)
{
    return config->values[index_of(key)].number;
}

int64_t config_integer(const struct config *config, const char *key)
{
    double number = config_number(config, key);
    return isnan(number) ? 0 : (int64_t)number;
}

bool config_bool(const struct config *config, const char *key)
{
    return config_integer(config, key) != 0;
}

enum config_layer config_layer_of(const struct config *config, const char *key)
{
    return config->values[index_of(key)].layer;
}

char *config_beside_database(const struct config *config, const char *key, const char *suffix)
{
    const char *path = config_text(config, key);
    return path ? g_strdup(path) : g_strdup_printf("%s%s", config_text(config, "site.db"), suffix);
}
