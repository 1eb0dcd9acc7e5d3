/* From the words of a command line to options, operands and settings. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/command.h"

struct given_option {
    const struct option_spec *spec;
    const char *value;
    bool is_read; /* as one of several */
};

/* The options that every command takes. */
static const struct option_spec common_options[] = {
    {"config", "FILE", NULL, "Read this configuration file, and not the machine's."},
    {"help", NULL, NULL, "Show this help."},
    {0}};

const struct option_spec *command_option(const struct command *command, size_t index)
{
    for (size_t list = 0; list <= OPTION_LISTS; list++) {
        const struct option_spec *spec =
            list < OPTION_LISTS ? command->options[list] : common_options;
        for (; spec && spec->name; spec++)
            if (index-- == 0)
                return spec;
    }
    return NULL;
}

static const struct option_spec *find_option(const struct command *command, const char *word,
                                             struct error *err)
{
    const char *start = strcmp(word, "-h") == 0 ? "help" : word + strspn(word, "-");
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    if (strcmp(name, "anonymize") == 0) /* accept the American spelling */
        name[strlen("anonymi")] = 's';
    struct suggestion suggestion = {.typed = name};
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++) {
        if (strcmp(spec->name, name) == 0)
            break;
        suggest_consider(&suggestion, spec->name);
    }
    if (!spec)
        error_usage(err, "%s has no option --%s%s", command->name, name, suggestion.hint);
    return spec;
}

/* Returns how many words the option took. */
static int read_option(struct invocation *call, char **words, struct error *err)
{
    const struct option_spec *spec = find_option(call->command, words[0], err);
    if (!spec)
        return -1;
    const char *equals = strchr(words[0], '=');
    if (!spec->value && equals)
        return error_usage(err, "--%s takes no value", spec->name);
    const char *value = !spec->value ? "yes" : equals ? equals + 1 : words[1];
    if (!value || !value[0] || (!equals && g_str_has_prefix(value, "--")))
        return error_usage(err, "--%s needs a value: --%s %s", spec->name, spec->name, spec->value);
    *MEM_APPEND(call->given, call->given_count) = (struct given_option){spec, value, false};
    return spec->value && !equals ? 2 : 1;
}

static int check_operands(const struct invocation *call, struct error *err)
{
    const struct command *command = call->command;
    if (option_given(call, "help"))
        return 0;
    if (call->operand_count < command->least_operands)
        return error_usage(err, "%s needs %s", command->name, command->operands);
    if (call->operand_count > command->most_operands)
        return error_usage(err, "%s does not expect '%s'", command->name,
                           call->operands[command->most_operands]);
    return 0;
}

/* An operand may start with dashes too, as SQL does that opens with a comment. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !strchr(" \n", word[strspn(word, "-")]);
}

int invocation_parse(struct invocation *call, const struct command *command, char **words,
                     struct error *err)
{
    size_t word_count = 0;
    while (words[word_count])
        word_count++;
    *call = (struct invocation){.command = command};
    call->operands = g_malloc0_n(word_count + 1, sizeof(char *));
    bool options_ended = false;
    for (int taken; *words; words += taken) {
        taken = 1;
        if (!options_ended && strcmp(*words, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && is_option(*words)) {
            taken = read_option(call, words, err);
            if (taken < 0)
                return -1;
        } else {
            call->operands[call->operand_count++] = *words;
            options_ended |= command->takes_command;
        }
    }
    return check_operands(call, err);
}

const char *invocation_config_path(const struct invocation *call)
{
    const char *named = option_value(call, "config");
    return named ? named : config_default_path();
}

static bool reads_file(const struct invocation *call)
{
    const char *variable = getenv("MPICENSUS_CONFIG");
    bool named = option_given(call, "config") || (variable && variable[0]);
    if (call->command->config_use == CONFIG_IGNORED)
        return false;
    if (named && call->command->config_use == CONFIG_NEEDED)
        return true;
    return access(invocation_config_path(call), F_OK) == 0 || errno != ENOENT;
}

static int fill_config(const struct invocation *call, struct config *config, struct error *err)
{
    if (reads_file(call) && config_read_file(config, invocation_config_path(call), err) < 0)
        return -1;
    for (size_t i = 0; i < call->given_count; i++) {
        const struct given_option *given = &call->given[i];
        const char *key = given->spec->setting;
        if (key && config_set(config, CONFIG_OPTION, key, given->value, err) < 0)
            return error_in_option(err, given->spec->name);
    }
    const char *zone = config_text(config, "site.timezone");
    return zone ? clock_use_zone(zone, err) : 0;
}

int invocation_configure(struct invocation *call, struct error *err)
{
    struct config *config = config_new();
    if (fill_config(call, config, err) < 0) {
        config_free(config);
        return -1;
    }
    config_free(call->config);
    call->config = config;
    return 0;
}

void invocation_free(struct invocation *call)
{
    config_free(call->config);
    free(call->operands);
    free(call->given);
}

const char *option_value_at(const struct invocation *call, const char *name, size_t index)
{
    for (size_t i = 0; i < call->given_count; i++) {
        if (strcmp(call->given[i].spec->name, name) == 0 && index-- == 0) {
            call->given[i].is_read = true;
            return call->given[i].value;
        }
    }
    return NULL;
}

const char *option_value(const struct invocation *call, const char *name)
{
    for (size_t i = call->given_count; i-- > 0;)
        if (strcmp(call->given[i].spec->name, name) == 0)
            return call->given[i].value;
    return NULL;
}

bool option_given(const struct invocation *call, const char *name)
{
    return option_value(call, name) != NULL;
}

void invocation_mention_unused(const struct invocation *call)
{
    for (size_t i = 0; i < call->given_count; i++) {
        const struct given_option *given = &call->given[i];
        const char *key = given->spec->setting;
        const char *last = option_value(call, given->spec->name);
        if (!given->is_read && strcmp(given->value, last) != 0 &&
            !(key && setting_find(key)->type == SETTING_PATHS))
            notice("--%s takes one value, so '%s' was used and '%s' was not", given->spec->name,
                   last, given->value);
    }
}
