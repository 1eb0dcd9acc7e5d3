#include "site/change_account.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/lock.h"
#include "site/init.h"

struct change {
    uid_t old_user, user;
    gid_t old_group, group;
    bool in_spool; /* where a file's owner says whose record it is */
};

enum { DEEPEST = 16 };

static const char *const elsewhere[] = {"ingest.archive", "ingest.quarantine", "mail.history"};

static int change_entry(const struct change *change, int folder, const char *name, int depth);

static int change_contents(const struct change *change, int fd, // NOLINT(misc-no-recursion)
                           int depth)
{
    DIR *list = fdopendir(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    int result = list ? 0 : -1;
    for (struct dirent *entry; result == 0 && (entry = readdir(list));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            result = change_entry(change, fd, entry->d_name, depth);
    if (list)
        closedir(list);
    return result;
}

/* Users can write in a spool, so it follows no link, and enters no folder of theirs. Returns -1
 * with errno set. */
static int change_entry(const struct change *change, int folder, // NOLINT(misc-no-recursion)
                        const char *name, int depth)
{
    struct stat status;
    int fd = openat(folder, name, O_PATH | O_CLOEXEC | (folder == AT_FDCWD ? 0 : O_NOFOLLOW));
    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    int result = fstat(fd, &status);
    bool is_ours =
        result == 0 && (status.st_uid == change->old_user || status.st_uid == change->user);
    bool is_folder = is_ours && S_ISDIR(status.st_mode);
    if (is_folder && depth > 0)
        result = change_contents(change, fd, depth - 1);
    if (result == 0 && (is_folder || (S_ISREG(status.st_mode) && status.st_nlink == 1)))
        result =
            fchownat(fd, "", is_folder || (is_ours && !change->in_spool) ? change->user : (uid_t)-1,
                     status.st_gid == change->old_group ? change->group : (gid_t)-1, AT_EMPTY_PATH);
    close(fd);
    return result;
}

static int change_path(const struct change *change, const char *path, int depth, struct error *err)
{
    if (change_entry(change, AT_FDCWD, path, depth) < 0)
        return error_errno(err, "cannot change the owner of %s or of what it holds", path);
    return 0;
}

/* A folder with another mode was not made for the census, and may be anything. */
static bool has_mode(const char *path, mode_t mode)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & ALLPERMS) == mode;
}

static bool holds_only_numbers(const char *path)
{
    g_autoptr(GDir) list = g_dir_open(path, 0, NULL);
    for (const char *name; list && (name = g_dir_read_name(list));)
        if (name[strspn(name, "0123456789")] && strcmp(name, "lost+found") != 0)
            return false;
    return list != NULL;
}

static int change_data(const struct config *config, const struct change *change, struct error *err)
{
    const char *db = config_text(config, "site.db");
    g_autofree char *folder = g_path_get_dirname(db);
    g_autofree char *db_name = g_path_get_basename(db);
    g_autoptr(GDir) list = g_dir_open(folder, 0, NULL);
    int result = has_mode(folder, DATABASE_FOLDER_MODE) ? change_path(change, folder, 0, err) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(elsewhere) && result == 0; i++)
        if (config_text(config, elsewhere[i]))
            result = change_path(change, config_text(config, elsewhere[i]), DEEPEST, err);
    int fd = open(folder, O_PATH | O_CLOEXEC);
    for (const char *name; result == 0 && list && (name = g_dir_read_name(list));)
        if (g_str_has_prefix(name, db_name) && name[strlen(db_name)] &&
            strchr(".-", name[strlen(db_name)]) && change_entry(change, fd, name, DEEPEST) < 0)
            result = error_errno(err, "cannot change the owner of %s/%s", folder, name);
    if (fd >= 0)
        close(fd);
    return result < 0 ? -1 : change_path(change, db, 0, err);
}

/* The old account can make links in its folders, and one could lead root to any file. */
static int check_link(const char *path, struct error *err)
{
    struct stat status;
    if (path && lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid != geteuid())
        return error_set(err, "%s is another account's link: name what it leads to instead", path);
    return 0;
}

/* If it stayed with the old account, neither account could run the site. */
static int check_folder(const struct change *change, const char *path, bool is_as_made,
                        struct error *err)
{
    struct stat status;
    if (check_link(path, err) < 0)
        return -1;
    if (is_as_made || change->old_user == change->user || stat(path, &status) < 0 ||
        status.st_uid != change->old_user || (status.st_uid == 0 && status.st_mode & S_IWOTH))
        return 0;
    return error_set(err,
                     "%s is not as init made it, so it may serve something else: give it to the "
                     "new account yourself, and run init again",
                     path);
}

static int check_paths(const struct config *config, const struct change *change, struct error *err)
{
    const char *db = config_text(config, "site.db");
    const char *logs = config_text(config, "ingest.user_logs");
    g_autofree char *folder = g_path_get_dirname(db);
    if (check_link(db, err) < 0 ||
        check_folder(change, folder, has_mode(folder, DATABASE_FOLDER_MODE), err) < 0 ||
        (logs && check_folder(change, logs, holds_only_numbers(logs), err) < 0))
        return -1;
    for (const char *const *spool = config_paths(config, "ingest.spool"); *spool; spool++)
        if (check_folder(change, *spool, has_mode(*spool, SPOOL_MODE), err) < 0)
            return -1;
    for (size_t i = 0; i < G_N_ELEMENTS(elsewhere); i++)
        if (check_link(config_text(config, elsewhere[i]), err) < 0)
            return -1;
    return 0;
}

int site_change_account(const struct config *config, struct site_owners from, struct site_owners to,
                        struct error *err)
{
    if (lock_is_held(config_text(config, "site.db")))
        return error_set(err, "the daemon is running: stop it before changing its account");
    struct change change = {from.user, to.user, from.group, to.group, .in_spool = true};
    if (check_paths(config, &change, err) < 0)
        return -1;
    for (const char *const *spool = config_paths(config, "ingest.spool"); *spool; spool++)
        if (has_mode(*spool, SPOOL_MODE) && change_path(&change, *spool, DEEPEST, err) < 0)
            return -1;
    change.in_spool = false;
    const char *logs = config_text(config, "ingest.user_logs");
    if (logs && holds_only_numbers(logs) && change_path(&change, logs, DEEPEST, err) < 0)
        return -1;
    return change_data(config, &(struct change){from.user, to.user, from.staff, to.staff, false},
                       err);
}
