#include "base/install.h"

#include <libgen.h>
#include <unistd.h>

#include "base/memory.h"

char *install_find(const char *name, struct error *err)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        error_errno(err, "cannot tell where mpicensus is installed");
        return NULL;
    }
    char *path = mem_printf("%s/%s", dirname(dirname(program)), name);
    free(program);
    if (access(path, R_OK) == 0)
        return path;
    error_errno(err, "the installation lacks %s", path);
    free(path);
    return NULL;
}

char *install_collector(struct error *err)
{
    return install_find("lib/libmpicensus.so", err);
}
