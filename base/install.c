#include "base/install.h"

#include <libgen.h>
#include <unistd.h>

#include "base/memory.h"

char *install_find(const char *name, struct error *err)
{
    g_autofree char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        error_errno(err, "cannot tell where mpicensus is installed");
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("%s/%s", dirname(dirname(program)), name);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    error_errno(err, "the installation lacks %s", path);
    return NULL;
}

char *install_collector(struct error *err)
{
    return install_find("lib/libmpicensus.so", err);
}
