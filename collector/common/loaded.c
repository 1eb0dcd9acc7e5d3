#include "collector/common/loaded.h"

#include "collector/common/objects.h"
#include "collector/common/system.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Replaces the name that `context` points to with a copy of the object's path, if they match. */
static bool has_name(const struct object *object, void *context)
{
    const char **name = context;
    if (strncmp(path_last_part(object->path), *name, strlen(*name)) != 0)
        return false;
    *name = strdup(object->path);
    return true;
}

void *object_if_loaded(const char *name)
{
    if (!objects_find(has_name, &name) || !name)
        return NULL;
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    free((char *)name);
    return handle;
}
