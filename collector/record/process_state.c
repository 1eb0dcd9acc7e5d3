#include "collector/record/process_state.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **copy_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof(char *));
    if (copy && count)
        memcpy(copy, environ, count * sizeof(char *));
    return copy;
}

static bool is_listed(char *const *list, const char *variable)
{
    while (list && *list && *list != variable)
        list++;
    return list && *list;
}

/* libc never frees a variable's text, so what was replaced can be put back. An environment that
 * nobody changed is only read. */
static void restore_environment(char **before)
{
    char **now = copy_environment();
    for (char **variable = now; variable && *variable; variable++) {
        char *name =
            is_listed(before, *variable) ? NULL : strndup(*variable, strcspn(*variable, "="));
        if (name)
            unsetenv(name);
        free(name);
    }
    for (char **variable = before; now && *variable; variable++)
        if (!is_listed(now, *variable))
            putenv(*variable);
    free(now);
}

/* The floating-point functions are in libm. A program without it has set no traps. */

void process_state_save(struct process_state *state)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &state->mask);
    for (int signal = 1; signal < NSIG; signal++) {
        state->actions[signal] = (struct sigaction){0};
        sigaction(signal, NULL, &state->actions[signal]);
    }
    int (*hold)(fenv_t *) = dlsym(RTLD_DEFAULT, "feholdexcept");
    state->has_floating_point = hold && hold(&state->floating_point) == 0;
    state->environment = copy_environment();
}

void process_state_restore(struct process_state *state)
{
    if (state->environment)
        restore_environment(state->environment);
    free(state->environment);
    int (*set)(const fenv_t *) = dlsym(RTLD_DEFAULT, "fesetenv");
    if (set && state->has_floating_point)
        set(&state->floating_point);
    for (int signal = 1; signal < NSIG; signal++) {
        const struct sigaction *before = &state->actions[signal];
        struct sigaction now;
        if (sigaction(signal, NULL, &now) == 0 &&
            (now.sa_handler != before->sa_handler || now.sa_flags != before->sa_flags))
            sigaction(signal, before, NULL);
    }
    pthread_sigmask(SIG_SETMASK, &state->mask, NULL);
}
