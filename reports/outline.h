/* A built-in INI file as values: an object of sections, each an object of keys, each a list of the
 * texts given for that key. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The caller releases it. A bad file is a fault of the build, and aborts. */
json_t *outline_load(const char *asset);

/* The key's texts in turn, from index 0 until NULL. */
const char *outline_text_at(const json_t *section, const char *key, size_t index);
/* NULL, and 0, if the key is not there. */
const char *outline_text(const json_t *section, const char *key);
size_t outline_count(const json_t *section, const char *key);
/* Whether this is one of the key's texts. */
bool outline_says(const json_t *section, const char *key, const char *text);
