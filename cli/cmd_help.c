#include <stdio.h>
#include <string.h>

#include "base/config_example.h"
#include "base/suggest.h"
#include "cli/help.h"
#include "cli/manual.h"

static void example_configuration(GString *out)
{
    struct config *defaults = config_new();
    config_write_example(out, defaults);
    config_free(defaults);
}

/* The pages that are not about one command. */
static const struct {
    const char *topic, *form;
    void (*write)(GString *out);
} pages[] = {{"", "text", help_overview},
             {"", "scdoc", manual_overview},
             {"settings", "text", example_configuration},
             {"settings", "scdoc", manual_settings},
             {"settings", "markdown", manual_settings_markdown},
             {"completion", "text", manual_completion}};

static int write_page(GString *out, const char *topic, const char *form, struct error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        if (strcmp(pages[i].topic, topic) == 0 && strcmp(pages[i].form, form) == 0) {
            pages[i].write(out);
            return 0;
        }
    }
    struct suggestion suggestion = {.typed = topic};
    const struct command *command = command_find(topic, &suggestion);
    if (command && strcmp(form, "scdoc") == 0)
        manual_command(out, command);
    else if (command && strcmp(form, "text") == 0)
        help_command(out, command);
    else if (strcmp(form, "text") != 0)
        return error_usage(err, "that help does not come as '%s'", form);
    else if (!help_group(out, topic))
        return error_usage(err, "there is no help on '%s'%s", topic, suggestion.hint);
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    g_autoptr(GString) topic = g_string_new(NULL);
    for (size_t i = 0; i < call->operand_count; i++)
        g_string_append_printf(topic, "%s%s", i ? " " : "", call->operands[i]);
    const char *form = option_value(call, "as");
    g_autoptr(GString) out = g_string_new(NULL);
    int result = write_page(out, topic->str, form ? form : "text", err);
    fputs(out->str, stdout);
    return result;
}

static const struct option_spec options[] = {
    {"as", "text|scdoc|markdown", NULL,
     "Write plain text (the default), a man page's source, or the settings as Markdown."},
    {0}};

const struct command command_help = {
    .name = "help",
    .summary = "explain a command or the settings",
    .operands = "[COMMAND | settings | completion]",
    .description = "Lists the commands, or explains one. The topic 'settings' is a configuration "
                   "file that explains every key, and 'completion' is the script for bash.",
    .examples = "mpicensus help jobs import\n"
                "mpicensus help settings >mpicensus.conf\n"
                "source <(mpicensus help completion)",
    .most_operands = 2,
    .config_use = CONFIG_IGNORED,
    .options = {options},
    .run = run,
};
