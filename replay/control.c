#include "replay/control.h"

#include <stddef.h>

void control_start(void)
{
    int provided;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
}

int control_open(struct control *control, const char *name, struct error *err)
{
    int no_name = 0, length = sizeof control->description, verbosity, binding, scope, count;
    if (MPI_T_cvar_get_index(name, &control->index) != MPI_SUCCESS ||
        MPI_T_cvar_get_info(control->index, NULL, &no_name, &verbosity, &control->type,
                            &control->values, control->description, &length, &binding,
                            &scope) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(control->index, NULL, &control->handle, &count) != MPI_SUCCESS)
        return error_set(err, "the library has no control variable %s", name);
    return 0;
}

union value {
    int number;
    bool flag;
};

int control_read(const struct control *control)
{
    union value value = {0};
    MPI_T_cvar_read(control->handle, &value);
    return control->type == MPI_C_BOOL ? value.flag : value.number;
}

bool control_write(const struct control *control, int number)
{
    union value value = {0};
    if (control->type == MPI_C_BOOL)
        value.flag = number;
    else
        value.number = number;
    return MPI_T_cvar_write(control->handle, &value) == MPI_SUCCESS;
}
