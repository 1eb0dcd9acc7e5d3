#include "cli/help.h"

#include <string.h>

#include "base/wrap.h"

enum { WIDTH = 80 };
static const char OPTION_INDENT[] = "                          ";

static void list_commands(GString *out, const char *prefix)
{
    for (const struct command *const *command = commands; *command; command++)
        if (g_str_has_prefix((*command)->name, prefix))
            g_string_append_printf(out, "  %-14s %s\n", (*command)->name, (*command)->summary);
}

void help_overview(GString *out)
{
    g_string_append(out, "usage: mpicensus COMMAND [OPTION...]\n\n"
                         "Tells a computing centre how MPI is used on its machine.\n\nCommands:\n");
    list_commands(out, "");
    g_string_append(out, "\n'mpicensus COMMAND --help' gives a command's options and examples.\n");
}

bool help_group(GString *out, const char *word)
{
    g_autofree char *prefix = g_strdup_printf("%s ", word);
    g_autoptr(GString) list = g_string_new(NULL);
    list_commands(list, prefix);
    bool found = list->len > 0;
    if (found)
        g_string_append_printf(
            out,
            "usage: mpicensus %s COMMAND [OPTION...]\n\nCommands:\n%s\n"
            "'mpicensus %s COMMAND --help' gives a command's options and examples.\n",
            word, list->str, word);
    return found;
}

char *help_option(const struct option_spec *spec)
{
    const struct setting *setting = spec->setting ? setting_find(spec->setting) : NULL;
    if (!setting)
        return g_strdup(spec->help);
    const char *help = spec->help ? spec->help : setting->help;
    if (spec->value && setting->fallback[0])
        return g_strdup_printf("%s (%s; default %s)", help, setting->key, setting->fallback);
    return g_strdup_printf("%s (%s)", help, setting->key);
}

static void add_option(GString *out, const struct option_spec *spec)
{
    size_t start = out->len;
    g_string_append_printf(out, "  --%s%s%s", spec->name, spec->value ? " " : "",
                           spec->value ? spec->value : "");
    long gap = (long)strlen(OPTION_INDENT) - (long)(out->len - start);
    if (gap < 2)
        g_string_append_printf(out, "\n%s", OPTION_INDENT);
    else
        text_repeat(out, " ", gap);
    g_autofree char *help = help_option(spec);
    wrap_text(out, help, OPTION_INDENT, WIDTH);
}

void help_command(GString *out, const struct command *command)
{
    g_string_append_printf(out, "usage: mpicensus %s [OPTION...]%s%s\n\n", command->name,
                           command->operands ? " " : "",
                           command->operands ? command->operands : "");
    wrap_text(out, command->description, "", WIDTH);
    g_string_append(out, "\nOptions:\n");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        add_option(out, spec);
    g_string_append(out, "\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        g_string_append_printf(out, "  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
