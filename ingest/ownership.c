#include "ingest/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

/* A failure leaves it root's, which serves this process just as well. */
static void hand_over(const char *path)
{
    if (geteuid() != 0)
        return;
    char *copy = mem_strdup(path);
    struct stat parent;
    if (stat(dirname(copy), &parent) == 0 && parent.st_uid != 0)
        (void)!lchown(path, parent.st_uid, parent.st_gid);
    free(copy);
}

bool owned_file(const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    hand_over(path);
    close(fd);
    return true;
}

int owned_open(const char *path, mode_t mode)
{
    if (!owned_file(path, mode) && errno != EEXIST)
        return -1;
    return open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
}

int owned_folder(const char *path, mode_t mode, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    if (file_make_folders(path, mode, err) < 0)
        return -1;
    hand_over(path);
    char *copy = mem_strdup(path);
    folder_sync(dirname(copy)); /* best effort: the parent need not be readable */
    free(copy);
    return 0;
}

int folder_sync(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    /* Some network file systems have no such call for a folder, and need none. */
    int result = fsync(fd) < 0 && errno != EINVAL ? -1 : 0;
    close(fd);
    return result;
}
