/* The reference pages, made from the tables of commands and settings. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* Man pages, as input for scdoc. */
void manual_overview(GString *out);
void manual_command(GString *out, const struct command *command);
void manual_settings(GString *out);

/* The settings as the page docs/configuration.md. */
void manual_settings_markdown(GString *out);

/* The bash completion script. */
void manual_completion(GString *out);
