#include "ingest/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/ownership.h"

/* Whoever can read the file can hold a lock on it, so it is for staff alone. */
enum { LOCK_MODE = 0640 };

static char *lock_path(const char *db_path)
{
    char *real = realpath(db_path, NULL);
    char *path = mem_printf("%s.lock", real ? real : db_path);
    free(real);
    return path;
}

int lock_take(const char *db_path, struct error *err)
{
    char *path = lock_path(db_path);
    int fd = owned_open(path, LOCK_MODE);
    struct flock whole = {.l_type = F_WRLCK};
    int result = fd;
    if (fd < 0 && errno == ENOENT)
        result = error_set(err, "there is no folder for %s: make it, or use --db", db_path);
    else if (fd < 0)
        result = error_errno(err, "cannot write %s", path);
    else if (fcntl(fd, F_OFD_SETLK, &whole) < 0)
        result = errno == EAGAIN || errno == EACCES
                     ? error_set(err, "another ingest or rebuild is already running on %s", db_path)
                     : error_errno(err, "cannot lock %s", path);
    if (result < 0 && fd >= 0)
        close(fd);
    free(path);
    return result;
}

bool lock_is_held(const char *db_path)
{
    char *path = lock_path(db_path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    struct flock whole = {.l_type = F_RDLCK};
    bool held = fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
    close(fd);
    return held;
}
