#include "db/backup.h"

#include <fcntl.h>
#include <libgen.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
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

/* One step copies all pages within one read transaction, so writers neither wait nor restart it. */
static int copy_pages(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup)
        return sqlite3_errcode(to);
    int code = sqlite3_backup_step(backup, -1);
    int finished = sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? finished : code;
}

static int read_flag(void *flag, int count, char **values, char **names)
{
    (void)count, (void)names;
    *(bool *)flag = strcmp(values[0], "1") == 0;
    return 0;
}

static int run_script(sqlite3 *handle, const char *name, bool *answer)
{
    g_autofree char *sql = db_sql(name);
    return sqlite3_exec(handle, sql, answer ? read_flag : NULL, answer, NULL);
}

/* VACUUM needs room for a second copy. It is taken beside the first, since /var/tmp is small. */
static int vacuum(sqlite3 *handle, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    sqlite3_temp_directory = dirname(folder);
    int code = sqlite3_exec(handle, "VACUUM", NULL, NULL, NULL);
    sqlite3_temp_directory = NULL;
    return code;
}

static int drop_free_pages(sqlite3 *copy, const char *path)
{
    bool worth_it = false;
    int code = run_script(copy, "db/backup.sql#has_much_free_room", &worth_it);
    return code == SQLITE_OK && worth_it ? vacuum(copy, path) : code;
}

int database_drop_old_bytes(struct db *db, struct error *err)
{
    if (vacuum(db->handle, db->path) != SQLITE_OK)
        return db_error(db, err);
    int code =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (code == SQLITE_BUSY)
        return error_set(err, "a long query keeps old pages of %s in use", db->path);
    return code == SQLITE_OK ? 0 : db_error(db, err);
}

static int copy_database(const char *source, const char *target)
{
    sqlite3 *from = NULL;
    sqlite3 *to = NULL;
    int code = sqlite3_open_v2(source, &from, SQLITE_OPEN_READONLY, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_open_v2(target, &to, SQLITE_OPEN_READWRITE, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_busy_timeout(from, BUSY_MILLISECONDS);
    if (code == SQLITE_OK)
        code = copy_pages(from, to);
    sqlite3_close(from);
    if (code == SQLITE_OK)
        code = run_script(to, "db/backup.sql#leave_wal_mode", NULL);
    if (code == SQLITE_OK)
        code = drop_free_pages(to, target);
    sqlite3_close(to);
    return code;
}

/* Any database will do, so this does without db_open() and its schema. */
static int copy_into(const char *path, const char *draft, struct error *err)
{
    g_autofree char *source = realpath(path, NULL);
    g_autofree char *target = realpath(draft, NULL);
    int result = source && target ? 0 : error_errno(err, "cannot find %s", source ? draft : path);
    int code = result == 0 ? copy_database(source, target) : SQLITE_OK;
    if (code != SQLITE_OK)
        result = error_set(err, "%s", sqlite3_errstr(code));
    return result;
}

static int fill_and_publish(const char *path, int fd, const char *draft, const char *copy,
                            mode_t mode, struct error *err)
{
    if (copy_into(path, draft, err) < 0)
        return error_context(err, "cannot copy %s to %s", path, copy);
    if (fchmod(fd, mode) < 0 || fsync(fd) < 0)
        return error_errno(err, "cannot write %s", copy);
    /* A write-ahead log left by an older copy would be applied to the new one, and corrupt it. */
    db_remove_logs(copy);
    return file_replace(fd, draft, copy) < 0 ? error_errno(err, "cannot write %s", copy) : 0;
}

int backup_database(const char *path, const char *copy, struct error *err)
{
    struct stat original;
    if (stat(path, &original) < 0)
        return error_errno(err, "cannot read %s", path);
    if (check_target(&original, copy, err) < 0)
        return -1;
    g_autofree char *draft = NULL;
    int fd = file_open_draft(copy, S_IRUSR | S_IWUSR, &draft);
    if (fd < 0)
        return error_errno(err, "cannot write %s", copy);
    int result = fill_and_publish(path, fd, draft, copy, original.st_mode & DEFFILEMODE, err);
    close(fd);
    if (result < 0) {
        unlink(draft);
        db_remove_logs(draft);
    }
    return result;
}
