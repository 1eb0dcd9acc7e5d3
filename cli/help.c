#include "cli/help.h"

#include <string.h>

#include "base/memory.h"
#include "base/wrap.h"

enum { WIDTH = 80 };
static const char OPTION_INDENT[] = "                          ";

static void list_commands(struct text *out, const char *prefix)
{
    for (const struct command *const *command = commands; *command; command++)
        if (string_starts_with((*command)->name, prefix))
            text_printf(out, "  %-14s %s\n", (*command)->name, (*command)->summary);
}

void help_overview(struct text *out)
{
    text_add(out, "usage: mpicensus COMMAND [OPTION...]\n\n"
                  "Tells a computing centre how MPI is used on its machine.\n\nCommands:\n");
    list_commands(out, "");
    text_add(out, "\n'mpicensus COMMAND --help' gives a command's options and examples.\n");
}

bool help_group(struct text *out, const char *word)
{
    char *prefix = mem_printf("%s ", word);
    struct text list = {0};
    list_commands(&list, prefix);
    free(prefix);
    bool found = list.length > 0;
    if (found)
        text_printf(out,
                    "usage: mpicensus %s COMMAND [OPTION...]\n\nCommands:\n%s\n"
                    "'mpicensus %s COMMAND --help' gives a command's options and examples.\n",
                    word, text_get(&list), word);
    text_free(&list);
    return found;
}

char *help_option(const struct option_spec *spec)
{
    const struct setting *setting = spec->setting ? setting_find(spec->setting) : NULL;
    if (!setting)
        return mem_strdup(spec->help);
    const char *help = spec->help ? spec->help : setting->help;
    if (spec->value && setting->fallback[0])
        return mem_printf("%s (%s; default %s)", help, setting->key, setting->fallback);
    return mem_printf("%s (%s)", help, setting->key);
}

static void add_option(struct text *out, const struct option_spec *spec)
{
    size_t start = out->length;
    text_printf(out, "  --%s%s%s", spec->name, spec->value ? " " : "",
                spec->value ? spec->value : "");
    long gap = (long)strlen(OPTION_INDENT) - (long)(out->length - start);
    if (gap < 2)
        text_printf(out, "\n%s", OPTION_INDENT);
    else
        text_repeat(out, " ", gap);
    char *help = help_option(spec);
    wrap_text(out, help, OPTION_INDENT, WIDTH);
    free(help);
}

void help_command(struct text *out, const struct command *command)
{
    text_printf(out, "usage: mpicensus %s [OPTION...]%s%s\n\n", command->name,
                command->operands ? " " : "", command->operands ? command->operands : "");
    wrap_text(out, command->description, "", WIDTH);
    text_add(out, "\nOptions:\n");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        add_option(out, spec);
    text_add(out, "\nExamples:\n");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        text_printf(out, "  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
