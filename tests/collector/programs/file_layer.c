/* Stands in for an I/O profiler or a user-space file system, which knows files by the numbers of
 * their descriptors. It complains of every number that the collector's thread shows it. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREAD_NAME_BYTES = 16 };

static _Atomic int strays;

static long pass_on(long call, int file, const void *buffer, size_t bytes, off_t offset)
{
    char thread[THREAD_NAME_BYTES] = "";
    prctl(PR_GET_NAME, thread);
    strays += strcmp(thread, "mpicensus") == 0;
    return syscall(call, file, buffer, bytes, offset);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    return pass_on(SYS_read, fd, buf, nbytes, 0);
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    return pass_on(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return pass_on(SYS_write, fd, buf, n, 0);
}

int close(int fd)
{
    return (int)pass_on(SYS_close, fd, NULL, 0, 0);
}

__attribute__((destructor)) static void report(void)
{
    printf("%d calls on descriptors that are not the program's\n", strays);
}
