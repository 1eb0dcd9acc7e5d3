#include "collector/front/scope.h"
#include "collector/front/dl.h"

#include <stdatomic.h>
#include <stdlib.h>

static _Atomic(struct scope *) newest;
static _Thread_local struct scope *last_used;

const char *object_path(const void *address)
{
    Dl_info object;
    return dl.addr(address, &object) && object.dli_fname ? object.dli_fname : "";
}

bool is_ours(const void *address)
{
    return object_path(address) == object_path(&newest);
}

void *scope_find(void *handle, const char *name)
{
    void *symbol = dl.sym(handle ? handle : RTLD_NEXT, name);
    if (!symbol)
        dl.error(); /* or the program would find this failure when it asks about its own */
    else if (handle && is_ours(symbol))
        return NULL;
    return symbol;
}

struct scope *scope_newest(void)
{
    return newest;
}

static struct scope *listed_scope(const void *caller)
{
    struct scope *scope = last_used;
    if (scope && span_holds(scope->code, caller))
        return scope;
    for (scope = newest; scope; scope = scope->older)
        if (span_holds(scope->code, caller))
            return scope;
    return NULL;
}

struct scope *scope_known(const void *caller)
{
    struct scope *scope = listed_scope(caller);
    if (scope && scope->identity)
        last_used = scope;
    return scope ? last_used : NULL;
}

/* A search for the code that holds an address or, without one, for the nth object's code. */
struct search {
    const void *address;
    unsigned objects_to_skip;
    struct span code;
    char *path;
};

static bool match_object(const struct object *object, void *context)
{
    struct search *search = context;
    if (search->objects_to_skip > 0) {
        search->objects_to_skip--;
        return false;
    }
    search->code = object_code(object);
    if (search->address && !span_holds(search->code, search->address))
        return false;
    search->path = strdup(object->path);
    return true;
}

/* An object with an MPI stays open for good: the routes must not outlive what they lead to. */
static struct scope open_scope(const struct search *found)
{
    struct scope scope = {.code = found->code, .precedes_global = !scope_find(NULL, "MPI_Init")};
    if (found->path && *found->path &&
        !(scope.handle = dl.open(found->path, RTLD_LAZY | RTLD_NOLOAD)))
        dl.error();
    if (scope.handle && !(scope.identity = scope_find(scope.handle, "MPI_Init")))
        dl.close(scope.handle);
    free(found->path);
    return scope;
}

static struct scope *remember(struct scope found)
{
    struct scope *scope = calloc(1, sizeof *scope + (found.identity ? sizeof routes : 0));
    if (!scope)
        return NULL;
    *scope = found;
    scope->routes = (struct route *)(scope + 1);
    scope->older = newest;
    while (!atomic_compare_exchange_weak(&newest, &scope->older, scope))
        continue;
    return scope;
}

/* For a caller that leaves it to others to load MPI, or that a tail call has hidden. */
static struct scope *any_scope_with_mpi(void)
{
    for (unsigned nth = 0;; nth++) {
        struct search search = {.objects_to_skip = nth};
        if (!objects_find(match_object, &search))
            return NULL;
        struct scope found = open_scope(&search);
        if (found.identity)
            return remember(found);
    }
}

struct scope *scope_of(const void *caller)
{
    struct search search = {.address = caller};
    if (!listed_scope(caller) && objects_find(match_object, &search))
        remember(open_scope(&search));
    scope_known(caller);
    for (struct scope *scope = newest; scope && !last_used; scope = scope->older)
        if (scope->identity)
            last_used = scope;
    if (!last_used)
        last_used = any_scope_with_mpi();
    return last_used;
}
