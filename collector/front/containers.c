/* Keeps a preload that the site added out of containers.
 *
 * A container runtime passes LD_PRELOAD in. There this library may be missing, which makes every
 * program print an error, or the image may have another libc, which stops every program. So inside
 * the runtime's own process, the library takes itself out of the variable. Setting the runtime's
 * variables from a prolog would instead override what the user's script sets later.
 *
 * A site that wants records from containers binds in cron/apptainer-env.sh, which preloads the
 * library again where it loads. */
#include "collector/common/settings.h"
#include "collector/common/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY_NAME "libmpicensus.so"
#define SEPARATORS ": "

static bool is_container_runtime(const char *program)
{
    static const char *const runtimes[] = {"apptainer", "singularity", "podman", "ch-run"};
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (strcmp(program, runtimes[i]) == 0)
            return true;
    return false;
}

static bool is_this_library(const char *entry, size_t length)
{
    const char *slash = memrchr(entry, '/', length);
    const char *name = slash ? slash + 1 : entry;
    return name + strlen(LIBRARY_NAME) == entry + length &&
           strncmp(name, LIBRARY_NAME, strlen(LIBRARY_NAME)) == 0;
}

/* In place, because a Go program reads the variables that it was started with, and not libc's. */
static void remove_this_library(char *list)
{
    size_t size = strlen(list), kept = 0;
    for (size_t start = 0, length; start < size; start += length + 1) {
        length = strcspn(list + start, SEPARATORS);
        if (is_this_library(list + start, length))
            continue;
        if (kept > 0)
            list[kept++] = list[start - 1];
        memmove(list + kept, list + start, length);
        kept += length;
    }
    memset(list + kept, 0, size - kept);
}

/* A user who preloads the library by hand, without AP_SITE_PRELOAD, wants it passed in. */
__attribute__((constructor)) static void stay_out_of_containers(void)
{
    if (!is_container_runtime(program_invocation_short_name))
        return;
    char *preloads = getenv("LD_PRELOAD");
    if (preloads && (env_text("AP_SITE_PRELOAD") || settings_opted_out()))
        remove_this_library(preloads);
}
