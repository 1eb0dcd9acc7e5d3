#include "collector/front/loader.h"

#include "build_info.h"
#include "collector/common/debug.h"
#include "collector/common/system.h"
#include "collector/front/scope.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { STANDARD_ABI_VERSION = 1 };

static struct settings settings;
static void *provider_handle;

static void *find_in_provider(const char *name)
{
    /* The address of a variable is its first definition, which may be a copy in the executable. */
    bool is_function = strncmp(name, "PMPI_", strlen("PMPI_")) == 0;
    void *symbol = is_function ? NULL : dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : scope_find(provider_handle, name);
}

/* The function, if the library that holds PMPI_Init defines it. A layer that translates between
 * ABIs has the real MPI loaded too, and must not be taken for it. */
static void *own_function(const char *name)
{
    void *init = scope_find(provider_handle, "PMPI_Init");
    void *function = scope_find(provider_handle, name);
    return init && function && object_path(init) == object_path(function) ? function : NULL;
}

/* The two older ABIs are known by the function behind their MPI_DUP_FN. */
static const char *provider_abi(void)
{
    int (*get_version)(int *, int *) = (int (*)(int *, int *))own_function("PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return major == STANDARD_ABI_VERSION ? "abi" : NULL;
    if (own_function("OMPI_C_MPI_DUP_FN"))
        return "openmpi";
    return own_function("MPIR_Dup_fn") ? "mpich" : NULL;
}

static bool has_tool_in_front(void)
{
    static const char *const usual[] = {"MPI_Init",  "MPI_Init_thread", "MPI_Finalize", "MPI_Send",
                                        "MPI_Isend", "MPI_Barrier",     "MPI_Allreduce"};
    const char *own_path = object_path(&settings);
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (object_path(dlsym(RTLD_DEFAULT, usual[i])) != own_path)
            return true;
    return false;
}

static bool has_copy_behind(void)
{
    const char *next = object_path(scope_find(provider_handle, "PMPI_Init"));
    return strncmp(path_last_part(next), "libmpicensus.", strlen("libmpicensus.")) == 0;
}

/* The folder of this library, links resolved, for the caller to free. */
static char *own_folder(void)
{
    Dl_info object;
    void *link_map;
    char origin[PATH_MAX], *absolute = NULL;
    if (!dladdr1(&settings, &object, &link_map, RTLD_DL_LINKMAP))
        return NULL;
    /* A relative path was meant from where the program started, which only the loader knows. */
    if (object.dli_fname[0] != '/' && dlinfo(link_map, RTLD_DI_ORIGIN, origin) == 0 &&
        asprintf(&absolute, "%s/%s", origin, path_last_part(object.dli_fname)) < 0)
        return NULL;
    char *path = realpath(absolute ? absolute : object.dli_fname, NULL);
    free(absolute);
    if (path)
        path[path_last_part(path) - path] = '\0';
    return path;
}

static const struct backend *load(const char *abi)
{
    char *folder = own_folder(), path[PATH_MAX];
    snprintf(path, sizeof path, "%smpicensus/%s.so", folder ? folder : "/", abi);
    free(folder);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct backend *backend = library ? dlsym(library, "mpicensus_backend") : NULL;
    if (!backend) {
        debug("not measuring: no back end for this MPI: %s", dlerror());
        return NULL;
    }
    if (strcmp(backend->version, MPICENSUS_VERSION) != 0) {
        debug("not measuring: %s is from release %s", path, backend->version);
        return NULL;
    }
    debug("loaded %s", path);
    return backend;
}

const struct backend *loader_attach(void *handle)
{
    provider_handle = handle;
    const char *reason = settings_read(&settings);
    const char *abi = reason ? NULL : provider_abi();
    if (!reason && !abi)
        reason = has_copy_behind() ? "a second copy of the collector does"
                                   : "this MPI is a stub, or has an ABI that is not known";
    if (reason)
        debug("not measuring: %s", reason);

    const struct backend *backend = abi ? load(abi) : NULL;
    if (backend &&
        backend->attach(&settings, &(struct provider){find_in_provider, has_tool_in_front()}))
        return backend;
    settings_free(&settings);
    return NULL;
}
