#include "cli/manual.h"

#include <string.h>

#include "base/asset.h"
#include "base/config_example.h"
#include "build_info.h"
#include "cli/help.h"

/* Keeps scdoc from reading prose as emphasis, a list, a table or a comment. */
static void add_prose(GString *out, const char *prose)
{
    for (const char *c = prose; *c; c++) {
        bool starts_line = c == prose || c[-1] == '\n';
        if (starts_line)
            c += strspn(c, " ");
        if (strchr("\\*_+", *c) || (starts_line && strchr("#-.[|];`", *c)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
    }
}

static void add_page_name(GString *out, const struct command *command)
{
    g_string_append(out, "mpicensus-");
    for (const char *c = command->name; *c; c++)
        g_string_append_len(out, *c == ' ' ? "-" : c, 1);
}

static void add_title(GString *out, const char *name, int section, const char *summary)
{
    g_string_append_printf(out, "%s(%d) \"mpicensus " MPICENSUS_VERSION "\"\n\n# NAME\n\n%s - ",
                           name, section, name);
    add_prose(out, summary);
    g_string_append(out, "\n\n");
}

void manual_overview(GString *out)
{
    add_title(out, "mpicensus", 1, "tell a computing centre how MPI is used on its machine");
    g_string_append(out, "# SYNOPSIS\n\n*mpicensus* _COMMAND_ [_OPTION_...]\n\n# COMMANDS\n\n");
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append_c(out, '*');
        add_page_name(out, *command);
        g_string_append(out, "*(1)\n\t");
        add_prose(out, (*command)->summary);
        g_string_append(out, "\n\n");
    }
    g_string_append(out, asset_get("site/manual/overview.scd"));
}

static void add_option(GString *out, const struct option_spec *spec)
{
    g_string_append_printf(out, "*--%s*", spec->name);
    if (spec->value) {
        g_string_append_c(out, ' ');
        add_prose(out, spec->value);
    }
    g_string_append(out, "\n\t");
    g_autofree char *help = help_option(spec);
    add_prose(out, help);
    g_string_append(out, "\n\n");
}

void manual_command(GString *out, const struct command *command)
{
    g_autoptr(GString) name = g_string_new(NULL);
    add_page_name(name, command);
    add_title(out, name->str, 1, command->summary);
    g_string_append_printf(out, "# SYNOPSIS\n\n*mpicensus %s* [OPTION...]", command->name);
    if (command->operands) {
        g_string_append_c(out, ' ');
        add_prose(out, command->operands);
    }
    g_string_append(out, "\n\n# DESCRIPTION\n\n");
    add_prose(out, command->description);
    g_string_append(out, "\n\n# OPTIONS\n\n");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        add_option(out, spec);
    g_string_append(out, "# EXAMPLES\n\n```\n");
    for (const char *c = command->examples; *c; c++)
        g_string_append_printf(out, *c == '\\' ? "\\%c" : "%c", *c);
    g_string_append(out, "\n```\n\n# SEE ALSO\n\n*mpicensus*(1), *mpicensus.conf*(5)\n");
}

void manual_settings(GString *out)
{
    add_title(out, "mpicensus.conf", 5, "the configuration of mpicensus");
    g_string_append(out, "# DESCRIPTION\n\n");
    add_prose(out, asset_get("base/settings/syntax.txt"));
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &settings[i];
        if (setting_opens_section(setting))
            g_string_append_printf(out, "\n# [%.*s]\n", setting_section_length(setting),
                                   setting->key);
        g_string_append(out, "\n*");
        add_prose(out, setting_name(setting));
        g_string_append_printf(out, "* = %s\n\t", setting_form(setting));
        add_prose(out, setting->help);
        if (setting->fallback[0]) {
            g_string_append(out, " Default: ");
            add_prose(out, setting->fallback);
        }
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "\n# SEE ALSO\n\n*mpicensus*(1), *mpicensus-config*(1)\n");
}

static void add_markdown_cell(GString *out, const char *prose)
{
    for (const char *c = prose; *c; c++)
        g_string_append_printf(out, strchr("|<*", *c) ? "\\%c" : "%c", *c);
    g_string_append(out, " | ");
}

void manual_settings_markdown(GString *out)
{
    g_string_append_printf(out,
                           "<!-- `make docs` writes this page from base/settings/. -->\n"
                           "# Configuration\n\n%s",
                           asset_get("base/settings/syntax.txt"));
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &settings[i];
        if (setting_opens_section(setting))
            g_string_append_printf(
                out, "\n## [%.*s]\n\n| Key | Value | Meaning | Default |\n|---|---|---|---|\n",
                setting_section_length(setting), setting->key);
        g_string_append_printf(out, "| `%s` | ", setting_name(setting));
        add_markdown_cell(out, setting_form(setting));
        add_markdown_cell(out, setting->help);
        g_string_append_printf(out, setting->fallback[0] ? "`%s` |\n" : "%s|\n", setting->fallback);
    }
}

void manual_completion(GString *out)
{
    g_string_append(out, asset_get("site/manual/completion.bash"));
    g_string_append(out, "\ndeclare -gA _mpicensus_options=(\n");
    for (const struct command *const *command = commands; *command; command++) {
        g_string_append_printf(out, "    ['%s']='", (*command)->name);
        const struct option_spec *spec;
        for (size_t i = 0; (spec = command_option(*command, i)); i++)
            g_string_append_printf(out, " --%s=%s", spec->name, spec->value ? spec->value : "");
        g_string_append(out, " '\n");
    }
    g_string_append(out, ")\n");
}
