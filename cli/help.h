/* What --help prints, from the tables of commands and settings. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* The commands whose names start with `prefix`, with their summaries. */
void help_list_commands(struct text *out, const char *prefix);
void help_overview(struct text *out);
void help_command(struct text *out, const struct command *command);

/* An option's help, with its key and default. The caller frees it. */
char *help_option(const struct option_spec *spec);
