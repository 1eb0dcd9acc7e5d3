/* Moves records from a node's own spool to the central one. It needs only libc.
 * usage: forward-records LOCAL CENTRAL
 *
 * It runs as root in a folder that all users write, so it trusts nothing there. A record is first
 * renamed into a private folder, which keeps it safe from a newer snapshot of the same name. It is
 * deleted from there only when the copy is on the central disk. A kill at any point leaves a record
 * that is sent again, which ingest ignores. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/random.h>

#include "collector/common/shard.h"

#define HELD ".forwarding"
enum { RECORD_LIMIT = 64 << 20, COPY_BYTES = 1 << 16 };
enum { FOLDER_FLAGS = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

struct spools {
    const char *local_path, *central_path;
    int local, held, central;
};

/* Prints one line and returns -1. Users choose the names of files, so only ASCII is shown. */
__attribute__((format(printf, 1, 2))) static int complain(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if (!isprint((unsigned char)*letter))
            *letter = '?';
    fprintf(stderr, "mpicensus: %s\n", line);
    return -1;
}

static bool is_plain_record(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_nlink == 1 && status->st_size <= RECORD_LIMIT;
}

/* Writing as the owner, unlike a later chown, also works where NFS squashes root. */
static bool act_as(uid_t user, gid_t group)
{
    setfsgid(group);
    setfsuid(user);
    errno = EPERM;
    return (uid_t)setfsuid(user) == user;
}

/* Stops after `bytes`, since the owner may still have the file open and add to it. */
static bool copy(int from, int to, off_t bytes)
{
    char buffer[COPY_BYTES];
    for (off_t done = 0; done < bytes;) {
        ssize_t length = pread(from, buffer, sizeof buffer, done);
        if (length <= 0)
            return length == 0;
        length = write(to, buffer, (size_t)length);
        if (length <= 0)
            return false;
        done += length;
    }
    return true;
}

/* Becomes the record's owner, writes the copy under a dot name, which ingest ignores, and renames
 * it when it is on disk. */
static bool publish(const struct spools *spools, const char *name, int record,
                    const struct stat *status)
{
    unsigned long long nonce;
    char draft[PATH_MAX], final[PATH_MAX];
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        return false;
    int digits = shard_is_trusted(spools->central_path, name) ? SHARD_DIGITS : 0;
    snprintf(draft, sizeof draft, "./%.*s/.forward-%llx", digits, name, nonce);
    snprintf(final, sizeof final, "./%.*s/%s", digits, name, name);
    if (!act_as(status->st_uid, status->st_gid))
        return false;
    int fd = openat(spools->central, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (fd < 0)
        return false;
    bool done = copy(record, fd, status->st_size) && fsync(fd) == 0 &&
                renameat(spools->central, draft, spools->central, final) == 0 && fsync(fd) == 0;
    int cause = errno;
    if (!done)
        unlinkat(spools->central, draft, 0);
    close(fd);
    errno = cause;
    return done;
}

static int send_held(const struct spools *spools, int held, const char *name)
{
    struct stat status;
    int result = 0;
    int fd = openat(held, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        result = complain("%s stays on this node: cannot open it: %m", name);
    else if (!is_plain_record(&status))
        result = complain("%s is not a plain file; remove it from " HELD, name);
    else if (!publish(spools, name, fd, &status))
        result = complain("%s stays on this node: cannot write it to %s as uid %u: %m", name,
                          spools->central_path, status.st_uid);
    act_as(geteuid(), getegid());
    if (result == 0 && unlinkat(held, name, 0) < 0)
        result = complain("%s was sent, but cannot be deleted: %m", name);
    if (fd >= 0)
        close(fd);
    return result;
}

static int claim_and_send(const struct spools *spools, int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    if (!is_plain_record(&status)) {
        complain("%s of uid %u is left alone: it is a link, too large or no file", name,
                 status.st_uid);
        return 0;
    }
    /* An older snapshot that could not be sent goes first, next time. */
    if (faccessat(spools->held, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    if (renameat(folder, name, spools->held, name) < 0)
        return complain("%s stays on this node: cannot claim it: %m", name);
    return send_held(spools, spools->held, name);
}

typedef int sender(const struct spools *spools, int folder, const char *name);

/* Tries every record in a folder of the local spool. Returns -1 if any failed. */
static int send_all(const struct spools *spools, const char *folder, sender *send)
{
    int fd = openat(spools->local, folder, FOLDER_FLAGS);
    DIR *list = fd < 0 ? NULL : fdopendir(fd);
    if (!list)
        return complain("cannot list %s/%s: %m", spools->local_path, folder);
    int result = 0;
    for (struct dirent *entry; (entry = readdir(list));)
        if (fnmatch("*.mpicensus", entry->d_name, FNM_PERIOD) == 0)
            result |= send(spools, fd, entry->d_name);
    closedir(list);
    return result;
}

static int open_local(struct spools *spools)
{
    struct stat status;
    spools->local = open(spools->local_path, O_DIRECTORY | O_CLOEXEC);
    if (spools->local < 0)
        return complain("cannot open the local spool %s: %m", spools->local_path);
    mkdirat(spools->local, HELD, 0700);
    spools->held = openat(spools->local, HELD, FOLDER_FLAGS);
    if (spools->held < 0 || fstat(spools->held, &status) < 0)
        return complain("cannot open %s/" HELD ": %m", spools->local_path);
    if (status.st_uid != geteuid() || (status.st_mode & 077))
        return complain("%s/" HELD " is not this user's alone: remove it", spools->local_path);
    return 0;
}

static int open_central(struct spools *spools)
{
    const char *path = spools->central_path;
    struct stat here, there;
    spools->central = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (spools->central < 0 || fstat(spools->central, &there) < 0 ||
        fstat(spools->local, &here) < 0)
        return complain("the records stay on this node: cannot reach %s: %m", path);
    if (here.st_dev == there.st_dev && here.st_ino == there.st_ino)
        return complain("%s is the local spool too: set `spool` in collector.conf", path);
    return 0;
}

static int forward(struct spools *spools)
{
    if (open_local(spools) < 0)
        return -1;
    /* Before the central spool is touched: if that hangs, no second process piles up behind it. */
    if (flock(spools->held, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? 0
                                    : complain("cannot lock %s/" HELD ": %m", spools->local_path);
    if (open_central(spools) < 0)
        return -1;
    int result = send_all(spools, HELD, send_held);
    result |= send_all(spools, ".", claim_and_send);
    for (unsigned number = 0; number < SHARD_COUNT; number++) {
        char shard[SHARD_DIGITS + 1];
        snprintf(shard, sizeof shard, "%02x", (unsigned char)number);
        if (shard_is_trusted(spools->local_path, shard))
            result |= send_all(spools, shard, claim_and_send);
    }
    return result;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: forward-records LOCAL_SPOOL CENTRAL_SPOOL\n", stderr);
        return 2;
    }
    umask(0);
    struct spools spools = {.local_path = argv[1], .central_path = argv[2]};
    return forward(&spools) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
