#include "collector/record/spool.h"

#include "collector/common/debug.h"
#include "collector/common/direct.h"
#include "collector/common/shard.h"
#include "collector/common/system.h"
#include "collector/core/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { RECORD_MODE = 0640 };

static bool write_fully(int file, const char *text, size_t length)
{
    while (length > 0) {
        ssize_t written = DIRECT_SIZE(write, file, text, length);
        if (written == 0 || (written < 0 && errno != EINTR))
            return false;
        text += written > 0 ? written : 0;
        length -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Returns 0 or an errno value. */
static int write_and_rename(const char *temporary, const char *path, const char *text,
                            size_t length)
{
    if (length > file_size_limit())
        return EFBIG;
    int file = DIRECT_CALL(openat, AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                           RECORD_MODE);
    if (file < 0)
        return errno;
    file = descriptor_lift(file);
    /* Whatever the umask. Some file systems have no modes. */
    DIRECT_CALL(fchmod, file, RECORD_MODE);
    int error = write_fully(file, text, length) ? 0 : errno ? errno : EIO;
    if (DIRECT_CALL(close, file) != 0 && !error)
        error = errno;
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

void spool_write_in(const char *folder, const char *id, const char *text, size_t length)
{
    char temporary[PATH_MAX], path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s/%s.mpicensus", folder, id) < PATH_MAX &&
                snprintf(temporary, sizeof temporary, "%s/.%s.%" PRIx64, folder, id,
                         hash_number(ticks_now(), (uintptr_t)text)) < PATH_MAX;
    errno = 0;
    errno = fits ? write_and_rename(temporary, path, text, length) : ENAMETOOLONG;
    if (errno)
        debug("cannot write a record in %s: %m", folder);
    else
        debug("wrote %s", path);
}

void spool_write(const char *spool, const char *id, const char *text, size_t length)
{
    char shard[PATH_MAX];
    bool fits = snprintf(shard, sizeof shard, "%s/%.*s", spool, SHARD_DIGITS, id) < PATH_MAX;
    spool_write_in(fits && shard_is_trusted(spool, id) ? shard : spool, id, text, length);
}
