/* What a library may change in a process behind the program's back. PAPI, for one, leaves SIGPROF
 * ignored, which would empty the profile of a program built with -pg, and Open MPI's tool interface
 * loads components that set variables. */
#pragma once

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>

struct process_state {
    struct sigaction actions[NSIG];
    sigset_t mask;
    fenv_t floating_point;
    bool has_floating_point;
    char **environment; /* a copy of the list, or NULL */
};

/* Also blocks signals and floating-point traps until the state is restored. */
void process_state_save(struct process_state *state);
void process_state_restore(struct process_state *state);
