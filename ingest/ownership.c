#include "ingest/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* As root, gives the file to the owner of its folder. A failure is ignored: root can still use
 * it. */
static void hand_over(const char *path)
{
    if (geteuid() != 0)
        return;
    g_autofree char *copy = g_strdup(path);
    struct stat parent;
    if (stat(dirname(copy), &parent) == 0 && parent.st_uid != 0)
        (void)!lchown(path, parent.st_uid, parent.st_gid);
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
    g_autofree char *copy = g_strdup(path);
    file_sync_folder(dirname(copy)); /* best effort: the parent need not be readable */
    return 0;
}
