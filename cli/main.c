/* Finds the command, runs it, and turns its outcome into an exit code. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "build_info.h"
#include "cli/help.h"

enum { EXIT_USAGE = 2 };

#define COMMAND(name) extern const struct command command_##name;
#include "commands.def"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.def"
    NULL};

static bool asks_for_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

const struct command *command_find(const char *name, struct suggestion *suggestion)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggest_consider(suggestion, (*command)->name);
    }
    return NULL;
}

static int print_and_free(GString *text, int exit_code)
{
    fputs(text->str, exit_code ? stderr : stdout);
    g_string_free(text, TRUE);
    return exit_code;
}

static int run_command(const struct command *command, char **words)
{
    struct error err = {0};
    struct invocation call;
    int result = invocation_parse(&call, command, words, &err);
    if (result == 0 && option_given(&call, "help")) {
        GString *help = g_string_new(NULL);
        help_command(help, command);
        print_and_free(help, EXIT_SUCCESS);
    } else if (result == 0) {
        result = invocation_configure(&call, &err) < 0 ? -1 : command->run(&call, &err);
        if (result >= 0)
            invocation_mention_unused(&call);
    }
    invocation_free(&call);
    if (result >= 0)
        return result;
    notice("%s", err.text);
    if (err.usage)
        fprintf(stderr, "Try 'mpicensus %s --help'.\n", command->name);
    return err.usage ? EXIT_USAGE : EXIT_FAILURE;
}

/* The first word is no command: it may be the first word of several. */
static int explain_choices(char **words, const char *hint)
{
    GString *help = g_string_new(NULL);
    if (!help_group(help, words[0])) {
        notice("there is no command '%s'%s", words[0], hint);
        fputs("Try 'mpicensus --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (words[1] && words[1][0] != '-')
        notice("there is no command '%s %s'%s", words[0], words[1], hint);
    return print_and_free(help, asks_for_help(words[1]) ? EXIT_SUCCESS : EXIT_USAGE);
}

static int dispatch(char **words)
{
    if (!words[0] || asks_for_help(words[0])) {
        GString *help = g_string_new(NULL);
        help_overview(help);
        return print_and_free(help, words[0] ? EXIT_SUCCESS : EXIT_USAGE);
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("mpicensus " MPICENSUS_VERSION);
        return EXIT_SUCCESS;
    }
    g_autofree char *two_words = g_strdup_printf("%s %s", words[0], words[1] ? words[1] : "");
    struct suggestion as_two = {.typed = two_words};
    struct suggestion as_one = {.typed = words[0]};
    const struct command *command = command_find(two_words, &as_two);
    if (command)
        return run_command(command, words + 2);
    command = command_find(words[0], &as_one);
    if (command)
        return run_command(command, words + 1);
    return explain_choices(words, as_two.hint[0] ? as_two.hint : as_one.hint);
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);
    if (argc > 2 && strcmp(words[0], "--config") == 0) {
        setenv("MPICENSUS_CONFIG", words[1], 1);
        words += 2;
    }
    int exit_code = dispatch(words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("mpicensus: cannot write the output");
        return EXIT_FAILURE;
    }
    return exit_code;
}
