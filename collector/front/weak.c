#include "collector/front/weak.h"

#include "collector/common/objects.h"
#include "collector/front/dl.h"
#include "collector/front/scope.h"

#include <stdlib.h>

struct search {
    unsigned to_skip, seen; /* objects in the dynamic linker's list */
    struct object object;
    char *path; /* a copy, since the object may be unloaded before it is opened */
};

/* NULL unless the reference is a weak one to an MPI name. */
static const char *weak_name(const struct object *object, struct reference reference)
{
    bool is_weak = ELF64_ST_BIND(reference.symbol->st_info) == STB_WEAK;
    return is_weak ? reference_mpi_name(object, reference) : NULL;
}

static bool has_weak_reference(const struct object *object, void *context)
{
    struct search *search = context;
    if (search->seen++ < search->to_skip)
        return false;
    search->object = *object;
    for (size_t i = 0; i < object->address_count; i++)
        if (weak_name(object, object_reference(object, i)))
            return (search->path = strdup(object->path)) != NULL;
    return false;
}

static bool is_defined(void *handle, const char *name)
{
    return (handle && dl.sym(handle, name)) || scope_find(NULL, name);
}

static void withdraw_from(const struct object *object, void *handle)
{
    for (size_t i = 0; i < object->address_count; i++) {
        struct reference reference = object_reference(object, i);
        const char *name = weak_name(object, reference);
        if (name && is_ours(*reference.slot) && !is_defined(handle, name))
            reference_set(object, reference, NULL);
    }
}

void weak_references_withdraw(void)
{
    for (struct search search = {0}; objects_find(has_weak_reference, &search);
         search = (struct search){.to_skip = search.seen}) {
        bool is_executable = !*search.path;
        void *handle = is_executable ? NULL : dl.open(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if ((is_executable || handle) && is_defined(handle, "MPI_Init"))
            withdraw_from(&search.object, handle);
        if (handle)
            dl.close(handle);
        else if (!is_executable)
            dl.error();
        free(search.path);
    }
}
