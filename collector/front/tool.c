#include "collector/front/tool.h"

#include "collector/common/objects.h"
#include "collector/front/dl.h"
#include "collector/front/scope.h"

/* The first definition of a name, unless that is the collector's. */
static void *in_front(const char *name)
{
    void *first = dl.sym(RTLD_DEFAULT, name);
    return is_ours(first) ? NULL : first;
}

const void *tool_address(void)
{
    const void *init = in_front("MPI_Init");
    return init ? init : in_front("MPI_Finalize");
}

bool tool_is_counted(void)
{
    struct object tool;
    bool is_in_executable = object_at(tool_address(), &tool) && !*tool.path;
    return is_in_executable || in_front("MPI_Send") || in_front("MPI_Isend") ||
           in_front("MPI_Barrier") || in_front("MPI_Allreduce");
}

/* A call to a function that the tool does not wrap is its own, and goes straight to MPI. */
static void pass_own_calls_on(const struct object *tool, void *handle)
{
    for (size_t i = 0; i < tool->reference_count; i++) {
        struct reference reference = object_reference(tool, i);
        const char *name = reference_mpi_name(tool, reference);
        if (!name || in_front(name) || in_front(name + (*name == 'P')))
            continue;
        void *next = scope_find(handle, name);
        if (next)
            reference_set(tool, reference, next);
    }
}

/* A tool writes its report within MPI_Finalize, with functions that it may also wrap: Darshan uses
 * MPI-IO. So the program's MPI_Finalize is made to reach the collector first. */
static struct route finalize_route = {.function = ID_MPI_Finalize};
static bool has_finalize_alias; /* the tool's function is PMPI_Finalize too */

static int finalize_before_tool(void)
{
    return ((int (*)(route_arg))finalize_route.entry)(route_arg_for(&finalize_route));
}

static bool redirect_finalize(const struct object *object, void *unused)
{
    (void)unused;
    if (span_holds(object_code(object), (void *)finalize_route.next))
        return false;
    for (size_t i = 0; i < object->reference_count; i++) {
        struct reference reference = object_reference(object, i);
        const char *name = reference_mpi_name(object, reference);
        if (name && strcmp(name + (*name == 'P' && has_finalize_alias), "MPI_Finalize") == 0)
            reference_set(object, reference, (void *)finalize_before_tool);
    }
    return false;
}

void tool_leave_out(const struct backend *backend, void *handle)
{
    struct object tool;
    if (!object_at(tool_address(), &tool) || tool_is_counted())
        return;
    pass_own_calls_on(&tool, handle);
    void *finalize = in_front("MPI_Finalize");
    if (!finalize)
        return;
    finalize_route.entry = backend->wrappers[ID_MPI_Finalize];
    finalize_route.next = (code)finalize;
    has_finalize_alias = in_front("PMPI_Finalize") == finalize;
    objects_find(redirect_finalize, NULL);
}
