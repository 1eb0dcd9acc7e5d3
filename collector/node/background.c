#include "collector/node/background.h"

#include "collector/common/direct.h"
#include "collector/common/loaded.h"
#include "collector/common/system.h"
#include "collector/core/ticks.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 256 * 1024 };

/* close_range() is from Linux 5.9, and older headers lack it. */
enum { CALL_CLOSE_RANGE = 436, CLOSE_IN_OWN_TABLE = 1 << 1 };

/* The program's thread-local variables are taken out of every thread's stack. */
static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

/* A tool such as likwid-pin stands in for pthread_create(), and pins threads by their order, so it
 * must not see ours. A sanitizer stands in for it too, but fails on a thread that it has not seen.
 */
static __typeof__(pthread_create) *thread_creator(void)
{
    void *own = NULL;
    if (!dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path")) {
        /* From glibc 2.34 it is empty, but a search in it goes on to libc. */
        void *library = object_if_loaded("libpthread.so");
        library = library ? library : object_if_loaded("libc.so");
        if (library) {
            own = dlsym(library, "pthread_create");
            dlclose(library);
        }
    }
    dlerror();
    return own ? (__typeof__(pthread_create) *)own : pthread_create;
}

bool background_start(pthread_t *thread, void *(*run)(void *))
{
    size_t stack_bytes = STACK_BYTES;
    dl_iterate_phdr(add_thread_locals, &stack_bytes);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = thread_creator()(thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return errno == 0;
}

/* For older kernels. A copy of the table that cannot be emptied would hold the program's pipes
 * open, so without /proc the table stays shared. One descriptor is closed to make room for the
 * list. */
static void leave_one_by_one(int first)
{
    if (access("/proc/thread-self/fd", R_OK) != 0 || unshare(CLONE_FILES) != 0)
        return;
    DIRECT_CALL(close, first);
    DIR *list = opendir("/proc/thread-self/fd");
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int descriptor = number_of(entry->d_name);
        if (descriptor >= first && descriptor != dirfd(list))
            DIRECT_CALL(close, descriptor);
    }
    if (list)
        closedir(list);
}

void background_leave_descriptors(bool keep_stderr)
{
    int first = keep_stderr ? STDERR_FILENO + 1 : 0;
    if (syscall(CALL_CLOSE_RANGE, first, UINT_MAX, CLOSE_IN_OWN_TABLE) != 0)
        leave_one_by_one(first);
}

static void wake_all(_Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void futex_increment(_Atomic uint32_t *futex)
{
    ++*futex;
    wake_all(futex);
}

void futex_set(_Atomic uint32_t *futex, uint32_t value)
{
    *futex = value;
    wake_all(futex);
}

bool futex_wait(_Atomic uint32_t *futex, uint32_t seen, int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / SECOND_NS, deadline_ns % SECOND_NS};
    syscall(SYS_futex, futex, FUTEX_WAIT_BITSET, seen, deadline_ns == NEVER ? NULL : &deadline,
            NULL, FUTEX_BITSET_MATCH_ANY);
    return clock_ns(CLOCK_MONOTONIC) < deadline_ns;
}
