/* System calls on descriptors, past any library that stands in for libc's.
 *
 * The writer has a table of descriptors of its own, so its numbers are also those of the program's
 * files. An I/O profiler or a user-space file system keeps one table for the whole process: it
 * would send a record into the program's file, or forget that file when the writer closes its own.
 */
#pragma once

#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

/* For a call that returns an int. An argument that the kernel takes as 64 bits must have them. */
#define DIRECT_CALL(call, ...) direct_result(syscall(SYS_##call, __VA_ARGS__))

/* For one that returns a size or an offset. */
#define DIRECT_SIZE(call, ...) syscall(SYS_##call, __VA_ARGS__)

static inline int direct_result(long result)
{
    return (int)result;
}

static inline void *direct_mmap(size_t bytes, long protection, long flags, long file, off_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel returns the address as a number */
    return (void *)syscall(SYS_mmap, NULL, bytes, protection, flags, file, offset);
}
