#include "cli/manual.h"

#include <string.h>

#include "base/asset.h"
#include "base/config_example.h"
#include "base/memory.h"
#include "build_info.h"
#include "cli/help.h"

/* Keeps scdoc from reading prose as emphasis, a list, a table or a comment. */
static void add_prose(struct text *out, const char *prose)
{
    for (const char *c = prose; *c; c++) {
        bool starts_line = c == prose || c[-1] == '\n';
        if (starts_line)
            c += strspn(c, " ");
        if (strchr("\\*_+", *c) || (starts_line && strchr("#-.[|];`", *c)))
            text_add_char(out, '\\');
        text_add_char(out, *c);
    }
}

static void add_page_name(struct text *out, const struct command *command)
{
    text_add(out, "mpicensus-");
    for (const char *c = command->name; *c; c++)
        text_add_bytes(out, *c == ' ' ? "-" : c, 1);
}

static void add_title(struct text *out, const char *name, int section, const char *summary)
{
    text_printf(out, "%s(%d) \"mpicensus " MPICENSUS_VERSION "\"\n\n# NAME\n\n%s - ", name, section,
                name);
    add_prose(out, summary);
    text_add(out, "\n\n");
}

void manual_overview(struct text *out)
{
    add_title(out, "mpicensus", 1, "tell a computing centre how MPI is used on its machine");
    text_add(out, "# SYNOPSIS\n\n*mpicensus* _COMMAND_ [_OPTION_...]\n\n# COMMANDS\n\n");
    for (const struct command *const *command = commands; *command; command++) {
        text_add_char(out, '*');
        add_page_name(out, *command);
        text_add(out, "*(1)\n\t");
        add_prose(out, (*command)->summary);
        text_add(out, "\n\n");
    }
    text_add(out, asset_get("site/manual/overview.scd"));
}

static void add_option(struct text *out, const struct option_spec *spec)
{
    text_printf(out, "*--%s*", spec->name);
    if (spec->value) {
        text_add_char(out, ' ');
        add_prose(out, spec->value);
    }
    text_add(out, "\n\t");
    char *help = help_option(spec);
    add_prose(out, help);
    free(help);
    text_add(out, "\n\n");
}

void manual_command(struct text *out, const struct command *command)
{
    struct text name = {0};
    add_page_name(&name, command);
    add_title(out, text_get(&name), 1, command->summary);
    text_free(&name);
    text_printf(out, "# SYNOPSIS\n\n*mpicensus %s* [OPTION...]", command->name);
    if (command->operands) {
        text_add_char(out, ' ');
        add_prose(out, command->operands);
    }
    text_add(out, "\n\n# DESCRIPTION\n\n");
    add_prose(out, command->description);
    text_add(out, "\n\n# OPTIONS\n\n");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        add_option(out, spec);
    text_add(out, "# EXAMPLES\n\n```\n");
    for (const char *c = command->examples; *c; c++)
        text_printf(out, *c == '\\' ? "\\%c" : "%c", *c);
    text_add(out, "\n```\n\n# SEE ALSO\n\n*mpicensus*(1), *mpicensus.conf*(5)\n");
}

void manual_settings(struct text *out)
{
    add_title(out, "mpicensus.conf", 5, "the configuration of mpicensus");
    text_add(out, "# DESCRIPTION\n\n");
    add_prose(out, asset_get("base/settings/syntax.txt"));
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &settings[i];
        if (setting_opens_section(setting))
            text_printf(out, "\n# [%.*s]\n", setting_section_length(setting), setting->key);
        text_add(out, "\n*");
        add_prose(out, setting_name(setting));
        text_printf(out, "* = %s\n\t", setting_form(setting));
        add_prose(out, setting->help);
        if (setting->fallback[0]) {
            text_add(out, " Default: ");
            add_prose(out, setting->fallback);
        }
        text_add_char(out, '\n');
    }
    text_add(out, "\n# SEE ALSO\n\n*mpicensus*(1), *mpicensus-config*(1)\n");
}

static void add_markdown_cell(struct text *out, const char *prose)
{
    for (const char *c = prose; *c; c++)
        text_printf(out, strchr("|<*", *c) ? "\\%c" : "%c", *c);
    text_add(out, " | ");
}

void manual_settings_markdown(struct text *out)
{
    text_printf(out,
                "<!-- `make docs` writes this page from base/settings/. -->\n"
                "# Configuration\n\n%s",
                asset_get("base/settings/syntax.txt"));
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &settings[i];
        if (setting_opens_section(setting))
            text_printf(out,
                        "\n## [%.*s]\n\n| Key | Value | Meaning | Default |\n|---|---|---|---|\n",
                        setting_section_length(setting), setting->key);
        text_printf(out, "| `%s` | ", setting_name(setting));
        add_markdown_cell(out, setting_form(setting));
        add_markdown_cell(out, setting->help);
        text_printf(out, setting->fallback[0] ? "`%s` |\n" : "%s|\n", setting->fallback);
    }
}

void manual_completion(struct text *out)
{
    text_add(out, asset_get("site/manual/completion.bash"));
    text_add(out, "\ndeclare -gA _mpicensus_options=(\n");
    for (const struct command *const *command = commands; *command; command++) {
        text_printf(out, "    ['%s']='", (*command)->name);
        const struct option_spec *spec;
        for (size_t i = 0; (spec = command_option(*command, i)); i++)
            text_printf(out, " --%s=%s", spec->name, spec->value ? spec->value : "");
        text_add(out, " '\n");
    }
    text_add(out, ")\n");
}
