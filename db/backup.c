#include "db/backup.h"

#include <fcntl.h>
#include <libgen.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "db/db.h"

enum { BUSY_MILLISECONDS = 60000 };

static const char sqlite_magic[] = "SQLite format 3";

static int check_target(const struct stat *original, const char *copy, struct error *err)
{
    struct stat target;
    if (stat(copy, &target) < 0)
        return 0;
    if (target.st_dev == original->st_dev && target.st_ino == original->st_ino)
        return error_set(err, "%s is the database itself: name another file", copy);
    if (!S_ISREG(target.st_mode))
        return error_set(err, "%s is not a file: name the file to write", copy);
    char start[sizeof sqlite_magic] = "";
    int fd = open(copy, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (fd >= 0)
        close(fd);
    if (length != 0 && memcmp(start, sqlite_magic, sizeof start) != 0)
        return error_set(err, "%s exists and is no earlier backup: name another file", copy);
    return 0;
}

/* Any database will do, so this does without db_open() and its schema. */
static int copy_into(const char *path, const char *draft, struct error *err)
{
    char *source = realpath(path, NULL);
    char *target = realpath(draft, NULL);
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", target);
    sqlite3 *handle = NULL;
    int result = source && target ? 0 : error_errno(err, "cannot find %s", source ? draft : path);
    if (result == 0 && (sqlite3_open_v2(source, &handle, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
                        sqlite3_busy_timeout(handle, BUSY_MILLISECONDS) != SQLITE_OK ||
                        sqlite3_exec(handle, sql, NULL, NULL, NULL) != SQLITE_OK))
        result = error_set(err, "%s", sqlite3_errmsg(handle));
    sqlite3_close(handle);
    sqlite3_free(sql);
    free(source);
    free(target);
    return result;
}

static void sync_folder_of(const char *path)
{
    char *copy = mem_strdup(path);
    int fd = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(copy);
}

static int fill_and_publish(const char *path, int fd, const char *draft, const char *copy,
                            mode_t mode, struct error *err)
{
    if (copy_into(path, draft, err) < 0)
        return error_context(err, "cannot copy %s to %s", path, copy);
    if (fchmod(fd, mode) < 0 || fsync(fd) < 0)
        return error_errno(err, "cannot write %s", copy);
    /* A log that an older copy left behind would be applied to the new one, and ruin it. */
    db_remove_logs(copy);
    if (rename(draft, copy) < 0)
        return error_errno(err, "cannot write %s", copy);
    sync_folder_of(copy);
    return 0;
}

int backup_database(const char *path, const char *copy, struct error *err)
{
    struct stat original;
    if (stat(path, &original) < 0)
        return error_errno(err, "cannot read %s", path);
    if (check_target(&original, copy, err) < 0)
        return -1;
    char *draft = mem_printf("%s.XXXXXX", copy);
    int fd = mkostemp(draft, O_CLOEXEC);
    int result = fd < 0
                     ? error_errno(err, "cannot write %s", copy)
                     : fill_and_publish(path, fd, draft, copy, original.st_mode & DEFFILEMODE, err);
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && result < 0)
        unlink(draft);
    free(draft);
    return result;
}
