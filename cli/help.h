/* What --help prints, from the tables of commands and settings. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

void help_overview(GString *out);
/* The commands whose first word this is. Adds nothing and returns false if there are none. */
bool help_group(GString *out, const char *word);
void help_command(GString *out, const struct command *command);

/* An option's help, with its key and default. The caller frees it. */
char *help_option(const struct option_spec *spec);
