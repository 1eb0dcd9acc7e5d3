/* The settings: their defaults, the INI file's values over those, and options over both.
 *
 * Each section of the file is a table in base/settings/, with rows of two forms:
 *     SETTING("section.key", TYPE, "default", "Help, in whole sentences.")
 *     CHOICE("section.key", "one|two", "default", "Help.")
 * A default of "" means that it has no value. Values are checked when they are set, so reading
 * cannot fail; reading a key that is in no table aborts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum setting_type {
    SETTING_TEXT,
    SETTING_PATH,  /* in the file, relative to the file's folder */
    SETTING_PATHS, /* the key or the option may be repeated */
    SETTING_ZONE,
    SETTING_CHOICE,
    SETTING_BOOL,
    SETTING_INTEGER,
    SETTING_NUMBER,
    SETTING_FRACTION,
    SETTING_SECONDS,
    SETTING_BYTES
};

struct setting {
    const char *key;
    enum setting_type type;
    const char *choices;
    const char *fallback;
    const char *help;
};

extern const struct setting settings[];
extern const size_t setting_count;

/* NULL if there is none. */
const struct setting *setting_find(const char *key);

/* Where a value comes from. A later layer replaces a list of paths, and the same one adds to it. */
enum config_layer { CONFIG_DEFAULT, CONFIG_FILE, CONFIG_OPTION };

struct config *config_new(void);
void config_free(struct config *config);

/* An empty value takes the setting back to its default. */
int config_set(struct config *config, enum config_layer layer, const char *key, const char *text,
               struct error *err);

/* An error names the file and the line. */
int config_read_file(struct config *config, const char *path, struct error *err);

/* The file to read if no option names one: MPICENSUS_CONFIG, or the machine's own. */
const char *config_default_path(void);

/* NULL if it has no value. A choice reads as the table spells it. */
const char *config_text(const struct config *config, const char *key);
/* Any numeric type, in seconds or bytes where it has a unit; NaN if it has no value. */
double config_number(const struct config *config, const char *key);
/* 0 if it has no value. */
int64_t config_integer(const struct config *config, const char *key);
bool config_bool(const struct config *config, const char *key);
/* The paths, which `config` keeps; the list ends with NULL. */
const char *const *config_paths(const struct config *config, const char *key);
enum config_layer config_layer_of(const struct config *config, const char *key);

/* The path under `key`, or else the database's with `suffix` added. The caller frees it. */
char *config_beside_database(const struct config *config, const char *key, const char *suffix);
