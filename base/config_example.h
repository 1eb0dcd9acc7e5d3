/* The settings, described for people. */
#pragma once

#include "base/config.h"
#include "base/text.h"

/* The key without its section. */
const char *setting_name(const struct setting *setting);
int setting_section_length(const struct setting *setting);
bool setting_opens_section(const struct setting *setting);
/* What it takes: "duration", "yes|no". */
const char *setting_form(const struct setting *setting);

/* Appends a configuration file that explains every key. Values that are not the default stand in
 * it; the others are comments. */
void config_write_example(GString *out, const struct config *config);
