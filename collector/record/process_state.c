#include "collector/record/process_state.h"

#include <dlfcn.h>
#include <pthread.h>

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
}

void process_state_restore(const struct process_state *state)
{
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
