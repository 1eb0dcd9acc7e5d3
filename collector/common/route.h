/* What the front, which exports the MPI names, and a back end, which measures, share. */
#pragma once

#include "collector/common/settings.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every MPI argument fits in one. */
typedef uintptr_t word;
_Static_assert(sizeof(word) == sizeof(int64_t), "MPI_Count and MPI_Offset must fit in a word");

/* Any function. The caller converts it to the right type. */
typedef void (*code)(void);

enum function_id {
#define FUNCTION(name, ...) ID_##name,
#include "functions.def"
    COUNTED_FUNCTIONS,
    ID_BEFORE_FORWARDED = COUNTED_FUNCTIONS - 1,
#define FORWARDED(name, ...) ID_##name,
#include "functions.def"
    EXPORTED_FUNCTIONS
};

/* The way of one exported name, MPI_x or PMPI_x. */
struct route {
    _Atomic(code) entry; /* the back end's wrapper, or `next` if the call is not measured */
    code next;           /* the next definition of the same name */
    enum function_id function;
};

/* A wrapper serves several names, so it takes its route as one more argument. As a double, that
 * travels in a register that no MPI function uses: the front's call stays a plain jump however
 * many arguments are on the stack, and MPI itself can be called in the same way. */
typedef double ticket;

static inline ticket ticket_for(const struct route *route)
{
    ticket bits;
    memcpy(&bits, &route, sizeof bits);
    return bits;
}

static inline const struct route *route_of(ticket bits)
{
    const struct route *route;
    memcpy(&route, &bits, sizeof bits);
    return route;
}

/* The MPI library that is to be measured. */
struct provider {
    void *(*find)(const char *name); /* one of its symbols, or NULL */
    bool tool_in_front;              /* another PMPI tool sees the calls first */
};

struct backend {
    const char *version;  /* the front refuses a back end from another release */
    const code *wrappers; /* by function id */

    /* Called once, before any wrapper. The settings must outlive it. False if it cannot measure. */
    bool (*attach)(const struct settings *settings, const struct provider *provider);
};

extern const struct backend mpicensus_backend;
