/* Finds what a misspelt name was meant to be:
 *     struct suggestion s = {.typed = name};
 *     for each known name: suggest_consider(&s, known);
 *     error_usage(err, "there is no query '%s'%s", name, s.hint); */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    size_t distance;
    char hint[160]; /* "; did you mean 'x'?", or empty if nothing is near */
};

void suggest_consider(struct suggestion *suggestion, const char *candidate);
