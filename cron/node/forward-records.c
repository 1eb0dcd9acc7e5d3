/* Moves records from a node's own spool to the central one.
 * usage: forward-records LOCAL CENTRAL
 *
 * It runs as root in a folder that all users write, so it trusts nothing there. A record is first
 * renamed into a private folder, which keeps it safe from a newer snapshot of the same name. It is
 * deleted from there only when the copy is on the central disk. A kill at any point leaves a record
 * that is sent again, which ingest ignores. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

#define HELD ".forwarding"
enum { RECORD_LIMIT = 64 << 20, FOLDER_FLAGS = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct route {
    int local, held, central;
    int failures;
};

static bool is_plain_record(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_nlink == 1 && status->st_size <= RECORD_LIMIT;
}

/* Acting as the owner, and not changing the owner afterwards, also works where NFS squashes root.
 */
static int act_as(uid_t user, gid_t group)
{
    setfsgid(group);
    setfsuid(user);
    errno = EPERM;
    return (uid_t)setfsuid(user) == user ? 0 : -1;
}

/* Writes the file under a dot name, which ingest leaves alone, and renames it when it is on disk.
 */
static int publish(int folder, const char *shard, const char *name, const struct text *record)
{
    unsigned long long nonce;
    char draft[PATH_MAX];
    char final[PATH_MAX];
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return -1;
    snprintf(draft, sizeof draft, "%s/.forward-%llx", shard, nonce);
    snprintf(final, sizeof final, "%s/%s", shard, name);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (fd < 0)
        return -1;
    bool done = file_write_all(fd, record->data, record->length) == 0 && fsync(fd) == 0 &&
                renameat(folder, draft, folder, final) == 0 && fsync(fd) == 0;
    int cause = errno;
    if (!done)
        unlinkat(folder, draft, 0);
    close(fd);
    errno = cause;
    return done ? 0 : -1;
}

static int deliver(const struct route *route, const char *name, const struct stat *owner,
                   const struct text *record, struct error *err)
{
    char shard[] = {name[0], name[1], '\0'};
    struct stat status;
    bool sharded = fstatat(route->central, shard, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISDIR(status.st_mode) && status.st_uid != owner->st_uid;
    int result = 0;
    if (act_as(owner->st_uid, owner->st_gid) < 0 ||
        publish(route->central, sharded ? shard : ".", name, record) < 0)
        result = error_errno(err, "cannot write it to the central spool as uid %u", owner->st_uid);
    act_as(geteuid(), getegid());
    return result;
}

static int send_held(const struct route *route, const char *name, struct error *err)
{
    struct stat status;
    struct text record = {0};
    int fd = openat(route->held, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int result = fd < 0 || fstat(fd, &status) < 0 ? error_errno(err, "cannot open it") : 0;
    if (result == 0 && !is_plain_record(&status))
        result = error_set(err, "it is not a plain file; remove it from " HELD);
    if (result == 0)
        result = file_read_fd(fd, "it", RECORD_LIMIT, &record, err);
    if (result == 0)
        result = deliver(route, name, &status, &record, err);
    if (result == 0 && unlinkat(route->held, name, 0) < 0)
        result = error_errno(err, "cannot delete it");
    if (fd >= 0)
        close(fd);
    text_free(&record);
    return result;
}

static int claim_and_send(const struct route *route, const char *name, struct error *err)
{
    struct stat status;
    if (fstatat(route->local, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    if (!is_plain_record(&status)) {
        notice("%s of uid %u is left alone: it is a link, oversized or no file", name,
               status.st_uid);
        return 0;
    }
    /* An older snapshot that could not be sent goes first, next time. */
    if (faccessat(route->held, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    if (renameat(route->local, name, route->held, name) < 0)
        return error_errno(err, "cannot claim it");
    return send_held(route, name, err);
}

typedef int sender(const struct route *route, const char *name, struct error *err);

static int send_all(struct route *route, int folder, sender *send, struct error *err)
{
    int fd = openat(folder, ".", FOLDER_FLAGS);
    DIR *list = fd < 0 ? NULL : fdopendir(fd);
    if (!list)
        return error_errno(err, "cannot list the local spool");
    for (struct dirent *entry; (entry = readdir(list));) {
        const char *name = entry->d_name;
        if (name[0] != '.' && string_ends_with(name, ".mpicensus") && send(route, name, err) < 0) {
            notice("%s stays on this node: %s", name, err->text);
            route->failures++;
        }
    }
    closedir(list);
    return 0;
}

static int open_local(struct route *route, const char *path, struct error *err)
{
    struct stat status;
    route->local = open(path, O_DIRECTORY | O_CLOEXEC);
    if (route->local < 0)
        return error_errno(err, "cannot open the local spool %s", path);
    mkdirat(route->local, HELD, 0700);
    route->held = openat(route->local, HELD, FOLDER_FLAGS);
    if (route->held < 0 || fstat(route->held, &status) < 0)
        return error_errno(err, "cannot open %s/" HELD, path);
    if (status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(err, "%s/" HELD " is not this user's alone: remove it", path);
    return 0;
}

static int open_central(struct route *route, const char *path, struct error *err)
{
    struct stat here;
    struct stat there;
    route->central = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (route->central < 0 || fstat(route->central, &there) < 0 || fstat(route->local, &here) < 0)
        return error_errno(err, "the records stay on this node: cannot reach %s", path);
    if (here.st_dev == there.st_dev && here.st_ino == there.st_ino)
        return error_set(err, "%s is the local spool too: set `spool` in collector.conf", path);
    return 0;
}

static int forward(const char *local, const char *central, struct error *err)
{
    struct route route = {0};
    if (open_local(&route, local, err) < 0)
        return -1;
    /* Before the central spool is touched: if that hangs, no second process piles up behind it. */
    if (flock(route.held, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? 0 : error_errno(err, "cannot lock %s/" HELD, local);
    if (open_central(&route, central, err) < 0 ||
        send_all(&route, route.held, send_held, err) < 0 ||
        send_all(&route, route.local, claim_and_send, err) < 0)
        return -1;
    return route.failures ? error_set(err, "records not forwarded: %d", route.failures) : 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: forward-records LOCAL_SPOOL CENTRAL_SPOOL\n", stderr);
        return 2;
    }
    struct error err;
    umask(0);
    if (forward(argv[1], argv[2], &err) == 0)
        return EXIT_SUCCESS;
    notice("%s", err.text);
    return EXIT_FAILURE;
}
