/* A command is one file, cli/cmd_NAME.c, that defines `const struct command command_NAME`. The
 * dispatch, --help, the man pages and the completion all come from that. A command turns options
 * into calls, and does nothing else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/config.h"
#include "base/error.h"
#include "base/suggest.h"

struct option_spec {
    const char *name;    /* without the dashes */
    const char *value;   /* FILE, DIR, N or a|b in the help; NULL for a flag */
    const char *setting; /* the key that it overrides, or NULL; read such an option by its key */
    const char *help;    /* NULL to use the setting's */
};

#define OPTION_DB                                                                                  \
    {                                                                                              \
        "db", "FILE", "site.db", "The database."                                                   \
    }
#define OPTION_FORMAT                                                                              \
    {                                                                                              \
        "format", "table|csv|json", "site.format", NULL                                            \
    }

struct invocation {
    const struct command *command;
    struct config *config;
    char **operands; /* ends with NULL */
    size_t operand_count;
    struct given_option *given;
    size_t given_count;
};

enum { ANY_NUMBER = 1 << 30, OPTION_LISTS = 3 };

struct command {
    const char *name;        /* one word or two: "jobs import" */
    const char *summary;     /* a phrase for the list of commands: "load job records from files" */
    const char *operands;    /* "FILE...", or NULL */
    const char *description; /* paragraphs, separated by an empty line; they are wrapped for you */
    const char *examples; /* a command on each line; a line that starts with # explains the next */
    size_t least_operands, most_operands;
    bool takes_command; /* the first operand ends the options */
    enum { CONFIG_NEEDED, CONFIG_MAY_BE_MISSING, CONFIG_IGNORED } config_use;
    /* Each list ends with an empty row. Every command also takes --config and --help. */
    const struct option_spec *options[OPTION_LISTS];
    /* Returns the exit code, or -1 after filling `err`. */
    int (*run)(struct invocation *call, struct error *err);
};

/* Ends with NULL. */
extern const struct command *const commands[];

/* NULL if there is none; `suggestion` then has the nearest. */
const struct command *command_find(const char *name, struct suggestion *suggestion);

/* The command's options in turn, from index 0 until NULL; the common ones come last. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* Reads the words after the command's name. Free `call` even if it fails. */
int invocation_parse(struct invocation *call, const struct command *command, char **words,
                     struct error *err);
/* Builds `config` from the file and the options, again on a reload. Failure keeps the old one. */
int invocation_configure(struct invocation *call, struct error *err);
/* The configuration file that applies, whether or not it exists. */
const char *invocation_config_path(const struct invocation *call);
/* After the command has run, names the values that a repeat of their option has replaced. */
void invocation_mention_unused(const struct invocation *call);
void invocation_free(struct invocation *call);

/* The last value given, or NULL. */
const char *option_value(const struct invocation *call, const char *name);
/* For an option that may be repeated: its values in turn, from index 0 until NULL. */
const char *option_value_at(const struct invocation *call, const char *name, size_t index);
bool option_given(const struct invocation *call, const char *name);
