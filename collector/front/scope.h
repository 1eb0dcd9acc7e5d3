/* Where the dynamic linker would have found an MPI name, had the collector not defined it.
 *
 * Most programs have MPI in the global scope. A Python module or a plug-in brings its MPI in a
 * local scope, and two of them may bring different ones, so there each calling object has its own
 * routes. */
#pragma once

#include "collector/common/objects.h"
#include "collector/front/routes.h"

struct scope {
    struct span code;     /* of the calling object */
    void *handle;         /* searches that object and what it needs; NULL for the global scope */
    void *identity;       /* its MPI_Init, which tells one MPI from another; NULL if it has none */
    bool precedes_global; /* when it was first used, the global scope had no MPI */
    struct scope *older;
    struct route *routes;
};

/* The scope of the object that holds `caller`, if it has one with an MPI in it. Otherwise the local
 * scope that this thread used last, or any with an MPI; otherwise NULL. */
struct scope *scope_of(const void *caller);

/* The same if it is quickly found, or NULL. */
struct scope *scope_known(const void *caller);

/* Every local scope so far, through `older`. They are never freed. */
struct scope *scope_newest(void);

/* The first definition of `name` after the collector's own, or NULL. A NULL handle searches the
 * global scope. */
void *scope_find(void *handle, const char *name);

/* The file that holds an address, or "" if there is none. */
const char *object_path(const void *address);

/* Whether an address is in the preloaded library. */
bool is_ours(const void *address);
