/* Preloaded into mpicensus, this makes something happen at the Nth call that changes a file.
 *
 *     FAULT_AT=N    FAULT=fail   that call fails
 *                   FAULT=full   that call and all later writes fail, as on a full disk
 *                   FAULT=kill   the process dies, half-way through if the call is a write
 *                   FAULT=stop   the process stops until it gets SIGCONT
 *     FAULT=no-acl  the file systems have no ACLs
 *
 * It says "fault" on stderr when the call comes. Syncs only count, and wait for no disk. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static long calls;

static bool fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static long chosen_call(void)
{
    const char *text = getenv("FAULT_AT");
    return text ? strtol(text, NULL, 10) : 0;
}

static bool is_next(void)
{
    return calls + 1 == chosen_call();
}

/* Counts a call, and returns whether it must fail. */
static bool fails(bool needs_room)
{
    static const char said[] = "fault\n";
    bool now = is_next();
    calls++;
    if (now) {
        syscall(SYS_write, STDERR_FILENO, said, sizeof said - 1);
        if (fault_is("kill") || fault_is("stop"))
            raise(fault_is("kill") ? SIGKILL : SIGSTOP);
    }
    bool full = needs_room && fault_is("full") && calls >= chosen_call();
    if (!full && !(now && fault_is("fail")))
        return false;
    errno = full ? ENOSPC : EIO;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

ssize_t write(int fd, const void *bytes, size_t length)
{
    if (is_next() && !fault_is("stop"))
        syscall(SYS_write, fd, bytes, length / 2);
    return fails(true) ? -1 : syscall(SYS_write, fd, bytes, length);
}

/* SQLite writes page by page. Only some of a series count, or the tests would take minutes. */
ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset)
{
    enum { COUNTED_EVERY = 16 };
    static long pages;
    bool full = fault_is("full") && calls >= chosen_call();
    if ((pages++ % COUNTED_EVERY == 0 || full) && fails(true))
        return -1;
    return syscall(SYS_pwrite64, fd, bytes, length, offset);
}

int fsync(int fd)
{
    (void)fd;
    return fails(false) ? -1 : 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

int ftruncate(int fd, off_t length)
{
    return fails(false) ? -1 : (int)syscall(SYS_ftruncate, fd, length);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return fails(false) ? -1 : renameat2(from_folder, from, to_folder, to, 0);
}

int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    return fails(false) ? -1 : unlinkat(AT_FDCWD, path, 0);
}

int mkdir(const char *path, mode_t mode)
{
    bool exists = access(path, F_OK) == 0;
    return !exists && fails(true) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int fsetxattr(int fd, const char *name, const void *value, size_t length, int flags)
{
    if (!fault_is("no-acl"))
        return (int)syscall(SYS_fsetxattr, fd, name, value, length, flags);
    errno = ENOTSUP;
    return -1;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
