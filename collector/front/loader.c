#include "collector/front/loader.h"

#include "build_info.h"
#include "collector/common/debug.h"
#include "collector/common/system.h"
#include "collector/front/dl.h"
#include "collector/front/scope.h"
#include "collector/front/tool.h"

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
    void *symbol = is_function ? NULL : dl.sym(RTLD_DEFAULT, name);
    return symbol ? symbol : scope_find(provider_handle, name);
}

/* An address in the library that gives the program's handles their meaning: the MPI, or a layer
 * that translates between ABIs. PMPI_Init alone would not tell, because Darshan defines it too. */
static void *provider_library(void)
{
    void *function = scope_find(provider_handle, "PMPI_Comm_rank");
    return function ? function : scope_find(provider_handle, "PMPI_Init");
}

/* The function, if that library defines it. A layer has the real MPI loaded too, and must not be
 * taken for it. */
static void *own_function(const char *name)
{
    void *function = scope_find(provider_handle, name);
    return function && object_path(function) == object_path(provider_library()) ? function : NULL;
}

/* The two older ABIs are known by the function behind their MPI_DUP_FN. Open MPI 6 has that in a
 * second library, and is the first Open MPI to say that it is not of the standard ABI. */
static const char *provider_abi(void)
{
    int (*get_version)(int *, int *) = (int (*)(int *, int *))own_function("PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return major == STANDARD_ABI_VERSION ? "abi" : NULL;
    if (own_function("MPIR_Dup_fn"))
        return "mpich";
    const char *const marker = "OMPI_C_MPI_DUP_FN";
    return (get_version ? scope_find(provider_handle, marker) : own_function(marker)) ? "openmpi"
                                                                                      : NULL;
}

/* Asks for a function that no tool between the two copies has under its PMPI_ name. */
static bool has_copy_behind(void)
{
    const char *next = object_path(scope_find(provider_handle, "PMPI_Comm_split"));
    return strncmp(path_last_part(next), "libmpicensus.", strlen("libmpicensus.")) == 0;
}

/* Fills `folder`, of PATH_MAX bytes, with this library's folder, links resolved. */
static bool find_own_folder(char *folder)
{
    Dl_info object;
    void *link_map;
    char origin[PATH_MAX], absolute[2 * PATH_MAX];
    if (!dl.addr1 || !dl.addr1(&settings, &object, &link_map, RTLD_DL_LINKMAP))
        return false;
    /* A relative path was meant from where the program started, which only the loader knows. */
    const char *path = object.dli_fname;
    if (path[0] != '/' && dl.info(link_map, RTLD_DI_ORIGIN, origin) == 0) {
        snprintf(absolute, sizeof absolute, "%s/%s", origin, path_last_part(path));
        path = absolute;
    }
    if (!realpath(path, folder))
        return false;
    folder[path_last_part(folder) - folder] = '\0';
    return true;
}

static const struct backend *load(const char *abi)
{
    char folder[PATH_MAX], path[PATH_MAX + sizeof "mpicensus/openmpi.so"];
    if (!find_own_folder(folder)) {
        debug("not measuring: the collector cannot find its own folder");
        return NULL;
    }
    snprintf(path, sizeof path, "%smpicensus/%s.so", folder, abi);
    void *library = dl.open(path, RTLD_NOW | RTLD_LOCAL);
    const struct backend *backend = library ? dl.sym(library, "mpicensus_backend") : NULL;
    if (!backend) {
        debug("not measuring: no back end for this MPI: %s", dl.error());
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
    if (!reason && has_copy_behind())
        reason = "a second copy of the collector does";
    const char *abi = reason ? NULL : provider_abi();
    if (!reason && !abi)
        reason = "this MPI is a stub, or has an ABI that is not known";
    if (reason)
        debug("not measuring: %s", reason);

    const struct backend *backend = abi ? load(abi) : NULL;
    if (backend &&
        backend->attach(&settings, &(struct provider){find_in_provider, provider_library(),
                                                      tool_address(), tool_is_counted()})) {
        tool_leave_out(backend, handle);
        return backend;
    }
    settings_free(&settings);
    return NULL;
}
