/* Finds the routes of a program that was linked with an archive of the collector and --wrap.
 * linked.def lists what its MPI declares: WRAPPED(name) and, for the back end's use, DIRECT(name).
 */
#include "collector/common/debug.h"
#include "collector/front/routes.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#define WRAPPED(name) extern char __real_##name[];
#define DIRECT(name) extern char name[]; /* NOLINT(bugprone-macro-parentheses): a declarator */
#include "linked.def"
#undef WRAPPED
#undef DIRECT

static const struct {
    const char *name;
    void *address;
} symbols[] = {
#define WRAPPED(name) {#name, __real_##name},
#define DIRECT(name) {#name, name},
#include "linked.def"
};

static _Atomic(const struct backend *) backend;

static void *find(const char *name)
{
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        if (strcmp(symbols[i].name, name) == 0)
            return symbols[i].address;
    return NULL;
}

/* If MPI is a shared library after all, a preloaded collector sees the calls as well. */
static bool is_preloaded_too(void)
{
    Dl_info object;
    return dladdr(find("PMPI_Init"), &object) && object.dli_fname &&
           strstr(object.dli_fname, "libmpicensus.");
}

static void start_measuring(void)
{
    static struct settings settings;
    const char *reason = settings_read(&settings);
    if (!reason && is_preloaded_too())
        reason = "a second copy of the collector does";
    if (reason)
        debug("not measuring: %s", reason);
    if (reason || !mpicensus_backend.attach(&settings, &(struct provider){.find = find}))
        return;
    backend = &mpicensus_backend;
    for (unsigned index = 0; index < ROUTE_COUNT; index++)
        routes[index].entry = NULL;
}

const struct route *route_find(unsigned index, const void *caller)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    (void)caller;
    code next = (code)find(route_name(index));
    if (!next)
        return route_to_nowhere(index);
    if (route_starts_mpi(index)) {
        int saved_errno = errno;
        pthread_once(&started, start_measuring);
        errno = saved_errno;
    }
    const struct backend *used;
    do { /* again if another thread has started MPI meanwhile */
        used = backend;
        route_set(&routes[index], index, next, used);
    } while (used != backend);
    return &routes[index];
}
