/* The routes of the exported names. Route 2n is function n under its MPI_ name, and route 2n + 1
 * under its PMPI_ name. */
#pragma once

#include "collector/common/route.h"

enum { ROUTE_COUNT = 2 * EXPORTED_FUNCTIONS };

/* The routes that hold for every caller. One without an entry is still to be found. */
extern struct route routes[ROUTE_COUNT] __attribute__((visibility("hidden")));

/* The route for a call from the code at `caller`. Keeps errno. Should another thread start MPI at
 * that moment, the entry may be gone again, and the call goes straight to `next`.
 * The preloaded library has this from preload.c, and the static archives from linked.c. */
const struct route *route_find(unsigned index, const void *caller)
    __attribute__((visibility("hidden")));

const char *route_name(unsigned index);

/* Whether the function starts MPI, which is when the back end is chosen. */
bool route_starts_mpi(unsigned index);

/* Sends a route to `next`, through the wrapper of `backend` unless that is NULL. */
void route_set(struct route *route, unsigned index, code next, const struct backend *backend);

/* The route of a name that nothing else in the process defines. */
const struct route *route_to_nowhere(unsigned index);
