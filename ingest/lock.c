#include "ingest/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/ownership.h"

/* Anyone who can read the file can lock it and so stop ingest. Only staff may read it. */
enum { LOCK_MODE = 0640 };

static char *lock_path(const char *db_path)
{
    g_autofree char *real = realpath(db_path, NULL);
    return g_strdup_printf("%s.lock", real ? real : db_path);
}

int lock_take(const char *db_path, struct error *err)
{
    g_autofree char *path = lock_path(db_path);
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
    return result;
}

bool lock_is_held(const char *db_path)
{
    g_autofree char *path = lock_path(db_path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct flock whole = {.l_type = F_RDLCK};
    bool held = fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
    close(fd);
    return held;
}

void lock_set_failure(int lock, const char *failure)
{
    if (!failure && lseek(lock, 0, SEEK_END) == 0)
        return;
    size_t length = failure ? strlen(failure) : 0;
    if (ftruncate(lock, (off_t)length) == 0 && failure)
        (void)!pwrite(lock, failure, length, 0);
}

char *lock_failure(const char *db_path)
{
    g_autofree char *path = lock_path(db_path);
    g_autofree char *text = NULL;
    size_t length;
    return g_file_get_contents(path, &text, &length, NULL) && length ? g_steal_pointer(&text)
                                                                     : NULL;
}
