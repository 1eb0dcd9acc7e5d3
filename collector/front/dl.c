#include "collector/front/dl.h"

#include <pthread.h>

#pragma weak dladdr
#pragma weak dladdr1
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlinfo
#pragma weak dlopen
#pragma weak dlsym

/* How glibc loads its own plug-ins, in every version that has a separate libdl. */
__attribute__((weak)) void *libc_dlopen(const char *path, int mode) __asm__("__libc_dlopen_mode");
__attribute__((weak)) void *libc_dlsym(void *handle, const char *name) __asm__("__libc_dlsym");

#define DL_LINKED(name) .name = dl##name,
struct dl dl = {DL_FUNCTIONS(DL_LINKED)};

void dl_prepare(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (dlsym)
        return;
    pthread_mutex_lock(&lock);
    if (!dl.sym) {
        void *libdl = libc_dlopen("libdl.so.2", RTLD_NOW);
#define DL_LOADED(name) dl.name = libc_dlsym(libdl, "dl" #name);
        DL_FUNCTIONS(DL_LOADED)
    }
    pthread_mutex_unlock(&lock);
}
