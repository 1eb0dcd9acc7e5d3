#include "ingest/spool/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collector/common/shard.h"
#include "model/record.h"

#define CLAIMS ".ingest"
#define SUFFIX ".mpicensus"
#define HEX_DIGITS "0123456789abcdef"

/* A claimed name is a number, a dash and the first name, cut so that more can be added. */
enum { CLAIM_DIGITS = 16, KEPT_NAME_BYTES = 160 };
enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* CLAIM-NAME.v3.mpicensus. Under any other name a file is read, whatever version it suggests. */
static bool names_newer_version(const char *name)
{
    const char *end = name + strlen(name) - strlen(SUFFIX);
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    if (!dot || dot[1] != 'v' || spool_first_name(name) == name)
        return false;
    char *rest;
    return strtoll(dot + 2, &rest, 10) > RECORD_VERSION && rest == end;
}

/* -1 for what is none of ours. */
static int item_of(const char *name)
{
    if (name[0] == '.') {
        size_t digits = strspn(name + 1, HEX_DIGITS);
        return digits == RECORD_ID_LENGTH && name[1 + digits] == '.' ? SPOOL_DRAFT : -1;
    }
    if (!g_str_has_suffix(name, SUFFIX))
        return -1;
    return names_newer_version(name) ? SPOOL_NEWER : SPOOL_WAITING;
}

struct listing {
    const char *path;
    spool_visitor *visit;
    void *context;
    char (*shards)[SHARD_DIGITS + 1];
    size_t shard_count;
};

static void list_entry(struct listing *listing, int fd, const char *folder, const char *name)
{
    if (!*folder && strlen(name) == SHARD_DIGITS && shard_is_trusted(listing->path, name)) {
        memcpy(MEM_APPEND(listing->shards, listing->shard_count), name, SHARD_DIGITS);
        return;
    }
    int item = item_of(name);
    if (strcmp(folder, CLAIMS) == 0 && name[0] != '.')
        item = SPOOL_CLAIMED;
    struct stat status;
    if (item < 0 || fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    char relative[sizeof CLAIMS + NAME_MAX + 1];
    snprintf(relative, sizeof relative, "%s%s%s", folder, *folder ? "/" : "", name);
    listing->visit(listing->context, item, relative, &status);
}

/* `folder` is "" for the spool itself. */
static int list_folder(struct listing *listing, const char *folder, struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s%s%s", listing->path, *folder ? "/" : "", folder);
    DIR *entries = opendir(path);
    struct dirent *entry;
    while (entries && (errno = 0, entry = readdir(entries)))
        list_entry(listing, dirfd(entries), folder, entry->d_name);
    bool failed = errno && !(*folder && errno == ENOENT);
    int result = failed ? error_errno(err, "cannot read the spool %s", path) : 0;
    if (entries)
        closedir(entries);
    return result;
}

int spool_list(const char *path, spool_visitor *visit, void *context, struct error *err)
{
    struct listing listing = {path, visit, context, NULL, 0};
    int result = list_folder(&listing, "", err);
    for (size_t i = 0; i < listing.shard_count; i++)
        if (list_folder(&listing, listing.shards[i], err) < 0)
            result = -1;
    free(listing.shards);
    return result;
}

int spool_list_claimed(const char *path, spool_visitor *visit, void *context, struct error *err)
{
    struct listing listing = {path, visit, context, NULL, 0};
    return list_folder(&listing, CLAIMS, err);
}

/* What root makes goes to the spool's owner, whose daemon may run next. */
static int open_claims(int spool, const struct stat *top)
{
    bool root = geteuid() == 0;
    if (mkdirat(spool, CLAIMS, 0700) < 0 && errno != EEXIST)
        return -1;
    int claims = openat(spool, CLAIMS, FOLDER_FLAGS | O_NOFOLLOW);
    struct stat status;
    if (claims >= 0 && fstat(claims, &status) == 0 && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
        (status.st_uid == geteuid() || (root && status.st_uid == top->st_uid))) {
        if (root && status.st_uid != top->st_uid)
            (void)!fchown(claims, top->st_uid, top->st_gid);
        return claims;
    }
    if (claims >= 0)
        close(claims);
    if (claims >= 0 || errno == ENOTDIR || errno == ELOOP || errno == EACCES)
        errno = EEXIST;
    return -1;
}

/* A user may have taken the private folder's name first. */
static int displace_claims(const struct spool *spool, const struct stat *top)
{
    if (geteuid() != top->st_uid && geteuid() != 0)
        return -1;
    g_autofree char *name = g_strdup_printf(CLAIMS ".%llx.refused", spool->next_claim);
    int result = renameat(spool->fd, CLAIMS, spool->fd, name);
    if (result == 0)
        notice("%s/" CLAIMS " was not this account's private folder, and is now %s", spool->path,
               name);
    return result;
}

static int connect_to(struct spool *spool, struct error *err)
{
    struct stat top;
    spool->fd = open(spool->path, FOLDER_FLAGS);
    if (spool->fd < 0 || fstat(spool->fd, &top) < 0)
        return error_errno(err, "cannot read the spool %s", spool->path);
    spool->group = top.st_gid;
    spool->claims = open_claims(spool->fd, &top);
    if (spool->claims < 0 && errno == EEXIST && displace_claims(spool, &top) == 0)
        spool->claims = open_claims(spool->fd, &top);
    if (spool->claims < 0 && errno == EEXIST)
        return error_set(err, "%s/" CLAIMS " is another account's: run ingest as the spool's owner",
                         spool->path);
    if (spool->claims < 0)
        return error_errno(err, "cannot write to the spool %s", spool->path);
    /* Some network file systems cannot lock a folder. A claim is safe without that. */
    if (flock(spool->claims, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(err, "another ingest is already running on the spool %s", spool->path);
    return 0;
}

static void release(struct spool *spool)
{
    if (spool->claims >= 0)
        close(spool->claims);
    if (spool->fd >= 0)
        close(spool->fd);
    free(spool->path);
    free(spool);
}

struct spool *spool_open(const char *path, struct error *err)
{
    struct spool *spool = g_malloc0(sizeof *spool);
    *spool = (struct spool){.path = g_strdup(path), .fd = -1, .claims = -1};
    if (getrandom(&spool->next_claim, sizeof spool->next_claim, GRND_NONBLOCK) < 0)
        spool->next_claim = (unsigned long long)(clock_now() * 1e9);
    if (connect_to(spool, err) == 0)
        return spool;
    release(spool);
    return NULL;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    if (spool_is_intact(spool))
        unlinkat(spool->fd, CLAIMS, AT_REMOVEDIR); /* only if it is empty */
    release(spool);
}

bool spool_is_intact(const struct spool *spool)
{
    g_autofree char *path = g_strdup_printf("%s/" CLAIMS, spool->path);
    struct stat named;
    struct stat opened;
    bool found = lstat(path, &named) == 0 && fstat(spool->claims, &opened) == 0;
    return found && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

const char *spool_first_name(const char *path)
{
    const char *name = basename(path);
    bool numbered = strspn(name, HEX_DIGITS) == CLAIM_DIGITS && name[CLAIM_DIGITS] == '-';
    return numbered && name[CLAIM_DIGITS + 1] ? name + CLAIM_DIGITS + 1 : name;
}

char *spool_claim(struct spool *spool, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("%s/" CLAIMS "/%0*llx-%.*s", spool->path, CLAIM_DIGITS, spool->next_claim++,
                        KEPT_NAME_BYTES, spool_first_name(name));
    if (renameat(spool->fd, name, spool->claims, basename(path)) == 0)
        return g_steal_pointer(&path);
    return NULL;
}

/* A claimed file goes back to the spool itself. Its number keeps it from replacing another. */
static char *set_aside(const char *path, const char *ending)
{
    const char *name = basename(path);
    size_t folder = (size_t)(name - path);
    size_t claims = strlen("/" CLAIMS "/");
    if (folder >= claims && g_str_has_prefix(name - claims, "/" CLAIMS "/"))
        folder -= claims - 1;
    size_t stem = strlen(name) - (g_str_has_suffix(name, SUFFIX) ? strlen(SUFFIX) : 0);
    g_autofree char *aside =
        g_strdup_printf("%.*s%.*s%s", (int)folder, path, (int)stem, name, ending);
    if (rename(path, aside) == 0)
        return g_steal_pointer(&aside);
    return NULL;
}

char *spool_set_aside_refused(const char *path)
{
    return set_aside(path, ".refused");
}

char *spool_set_aside_newer(const char *path, long long version)
{
    g_autofree char *ending = g_strdup_printf(".v%lld" SUFFIX, version);
    return set_aside(path, ending);
}
