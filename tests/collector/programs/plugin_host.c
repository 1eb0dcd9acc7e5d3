/* Not an MPI program itself. It loads each named plug-in with local scope and starts it, and then
 * finishes them all. */
#include <dlfcn.h>
#include <stdio.h>

static int call(const char *path, const char *name)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void (*function)(void) = plugin ? (void (*)(void))dlsym(plugin, name) : NULL;
    if (!function)
        return fprintf(stderr, "%s\n", dlerror());
    function();
    return 0;
}

int main(int argc, char **argv)
{
    int trouble = 0;
    for (int i = 1; i < argc; i++)
        trouble |= call(argv[i], "plugin_start");
    for (int i = 1; i < argc; i++)
        trouble |= call(argv[i], "plugin_finish");
    return trouble != 0;
}
