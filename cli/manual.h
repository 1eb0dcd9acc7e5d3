/* The reference pages, made from the tables of commands and settings. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* Man pages, as input for scdoc. */
void manual_overview(struct text *out);
void manual_command(struct text *out, const struct command *command);
void manual_settings(struct text *out);

/* The settings as the page docs/configuration.md. */
void manual_settings_markdown(struct text *out);

/* The bash completion script. */
void manual_completion(struct text *out);
