/* Finds the routes of the preloaded library. Nothing here runs before the first MPI call. */
#include "collector/front/dl.h"
#include "collector/front/loader.h"
#include "collector/front/scope.h"
#include "collector/front/weak.h"

#include <errno.h>
#include <pthread.h>

static _Atomic(const struct backend *) backend;
static void *measured_identity; /* the MPI_Init of the MPI that the back end is attached to */

/* Programs built with AddressSanitizer refuse to start behind a preloaded library without this.
 * One that defines the function itself needs the same option in ASAN_OPTIONS. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static void forget_entries(struct route *table)
{
    for (unsigned index = 0; index < ROUTE_COUNT; index++)
        if (table[index].entry)
            table[index].entry = NULL;
}

static void start_measuring(const struct scope *scope)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    static void *last_tried;
    pthread_mutex_lock(&starting);
    if (!backend && scope->identity != last_tried) {
        last_tried = measured_identity = scope->identity;
        backend = loader_attach(scope->handle);
        forget_entries(routes);
        for (struct scope *local = scope_newest(); local; local = local->older)
            if (local->identity)
                forget_entries(local->routes);
    }
    pthread_mutex_unlock(&starting);
}

/* NULL if the scope does not define the name. */
static const struct route *route_in(const struct scope *scope, unsigned index)
{
    code next = (code)scope_find(scope->handle, route_name(index));
    if (!next)
        return NULL;
    if (route_starts_mpi(index) || index / 2 == ID_MPI_Initialized)
        weak_references_withdraw();
    if (route_starts_mpi(index))
        start_measuring(scope);
    const struct backend *used;
    do { /* again if another thread has started MPI meanwhile */
        used = backend;
        bool is_measured = used && scope->identity == measured_identity;
        route_set(&scope->routes[index], index, next, is_measured ? used : NULL);
    } while (used != backend);
    return &scope->routes[index];
}

/* An MPI that has become global must not take over the callers of another that came before it.
 * One that was global all along does come first, as a translation layer does before the real MPI.
 */
static bool has_other_mpi(const struct scope *global)
{
    for (const struct scope *local = scope_newest(); local; local = local->older)
        if (local->identity && local->precedes_global && local->identity != global->identity)
            return true;
    return false;
}

static const struct route *search(unsigned index, const void *caller)
{
    struct scope global = {.identity = scope_find(NULL, "MPI_Init"), .routes = routes};
    const struct route *route = has_other_mpi(&global) ? NULL : route_in(&global, index);
    if (route)
        return route;
    const struct scope *local = scope_of(caller);
    route = local ? route_in(local, index) : NULL;
    return route ? route : route_to_nowhere(index);
}

const struct route *route_find(unsigned index, const void *caller)
{
    const struct scope *known = scope_known(caller);
    if (known && known->routes[index].entry)
        return &known->routes[index];
    int saved_errno = errno;
    dl_prepare();
    const struct route *route = search(index, caller);
    errno = saved_errno;
    return route;
}
