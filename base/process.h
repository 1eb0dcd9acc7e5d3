/* Runs another program to its end, within a time limit. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

struct process {
    const char *const *words;    /* the program, looked up in PATH, and its arguments; then NULL */
    const char *const *settings; /* NAME=VALUE for its environment; then NULL. May be NULL. */
    const struct stat *as_owner; /* root runs it as this file's user and group. May be NULL. */
    const char *name;            /* for messages, if not the first word */
    double timeout_seconds;      /* 0 for none */
    FILE *results;               /* takes its standard output, of any size. May be NULL. */
};

/* Appends all else that the program printed to `output`, which may be NULL. Unless it exits
 * with 0, that is a failure whose text ends with the first thing that the program said. */
int process_run(const struct process *process, GString *output, struct error *err);

/* Whether PATH has such a program, or the name is the path of one. */
bool process_exists(const char *program);
