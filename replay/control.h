/* The library's control variables, through MPI_T. */
#pragma once

#include <mpi.h>

#include "base/error.h"

struct control {
    int index;
    MPI_Datatype type;
    MPI_T_enum values;
    char description[4096];
    MPI_T_cvar_handle handle;
};

/* Call it once, before MPI_Init. MPI_T is never closed, which crashes some libraries. */
void control_start(void);

/* Fails if there is no such variable. The handle stays open for good. */
int control_open(struct control *control, const char *name, struct error *err);

/* For a variable of type int or bool. */
int control_read(const struct control *control);
/* Returns whether the library took the value. */
bool control_write(const struct control *control, int value);
