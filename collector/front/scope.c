#include "collector/front/scope.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic(struct scope *) newest;
static _Thread_local struct scope *last_used;

const char *object_path(const void *address)
{
    Dl_info object;
    return dladdr(address, &object) && object.dli_fname ? object.dli_fname : "";
}

void *scope_find(void *handle, const char *name)
{
    void *symbol = dlsym(handle ? handle : RTLD_NEXT, name);
    if (!symbol)
        dlerror(); /* or the program would find this failure when it asks about its own */
    else if (handle && object_path(symbol) == object_path(&newest))
        return NULL;
    return symbol;
}

struct scope *scope_newest(void)
{
    return newest;
}

static struct scope *listed_scope(const void *caller)
{
    uintptr_t address = (uintptr_t)caller;
    struct scope *scope = last_used;
    if (scope && address >= scope->start && address < scope->end)
        return scope;
    for (scope = newest; scope; scope = scope->older)
        if (address >= scope->start && address < scope->end)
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
    uintptr_t address;
    unsigned objects_to_skip;
    uintptr_t start, end;
    char *path;
};

static int match_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;
    (void)size;
    if (search->objects_to_skip > 0) {
        search->objects_to_skip--;
        return 0;
    }
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        search->start = object->dlpi_addr + part->p_vaddr;
        search->end = search->start + part->p_memsz;
        bool holds_address = search->address >= search->start && search->address < search->end;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X &&
            (holds_address || !search->address)) {
            search->path = strdup(object->dlpi_name);
            return 1;
        }
    }
    return 0;
}

/* An object with an MPI stays open for good: the routes must not outlive what they lead to. */
static struct scope open_scope(const struct search *found)
{
    struct scope scope = {.start = found->start, .end = found->end};
    if (found->path && *found->path &&
        !(scope.handle = dlopen(found->path, RTLD_LAZY | RTLD_NOLOAD)))
        dlerror();
    if (scope.handle && !(scope.identity = scope_find(scope.handle, "MPI_Init")))
        dlclose(scope.handle);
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
        if (!dl_iterate_phdr(match_object, &search))
            return NULL;
        struct scope found = open_scope(&search);
        if (found.identity)
            return remember(found);
    }
}

struct scope *scope_of(const void *caller)
{
    struct search search = {.address = (uintptr_t)caller};
    if (!listed_scope(caller) && dl_iterate_phdr(match_object, &search))
        remember(open_scope(&search));
    scope_known(caller);
    for (struct scope *scope = newest; scope && !last_used; scope = scope->older)
        if (scope->identity)
            last_used = scope;
    if (!last_used)
        last_used = any_scope_with_mpi();
    return last_used;
}
