#include "collector/common/system.h"

#include "collector/common/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

const char *env_text(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

int env_number(const char *name)
{
    return number_of(env_text(name));
}

int number_of(const char *text)
{
    if (!text || *text < '0' || *text > '9')
        return -1;
    char *end;
    long long number = strtoll(text, &end, 10);
    return *end || number > INT_MAX ? -1 : (int)number;
}

static size_t read_fully(int file, char *buffer, size_t limit)
{
    size_t length = 0;
    while (length < limit) {
        ssize_t got = DIRECT_SIZE(pread64, file, buffer + length, limit - length, (off_t)length);
        if (got > 0)
            length += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return length;
}

char *small_file_read(const char *path, size_t limit, size_t *length)
{
    /* With O_NONBLOCK and pread, a FIFO in the file's place reads as empty. */
    int file = descriptor_lift(
        DIRECT_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (file < 0)
        return NULL;
    char *text = malloc(limit + 1);
    if (text) {
        size_t got = read_fully(file, text, limit);
        text[got] = '\0';
        if (length)
            *length = got;
    }
    DIRECT_CALL(close, file);
    return text;
}

int descriptor_lift(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int lifted = DIRECT_CALL(fcntl, descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    DIRECT_CALL(close, descriptor);
    return lifted;
}

uint64_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = hash_number(hash, (unsigned char)*text);
    return hash_number(hash, 0);
}

/* The finaliser of SplitMix64. */
uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = hash * UINT64_C(0xff51afd7ed558ccd) + number + UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}
