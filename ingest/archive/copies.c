#include "ingest/archive/copies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/acl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "ingest/ownership.h"

#define SUFFIX ".zst"
#define DRAFT ".draft"
enum { TOP_MODE = 0711, PACKING_LEVEL = 1, COPY_BYTES_LIMIT = 1 << 30 };
static const double SWEEP_SECONDS = 3600;

struct copies {
    char *path;
    double age_seconds;
    int64_t most;
    bool trust_user;
    struct map added; /* by uid: the copies made since the user's folder was trimmed */
    double sweep_due;
    bool failing;
};

struct copies *copies_new(const struct config *config)
{
    const char *path = config_text(config, "ingest.user_logs");
    if (!path)
        return NULL;
    struct copies *copies = g_malloc0(sizeof *copies);
    *copies = (struct copies){.path = g_strdup(path),
                              .age_seconds = config_number(config, "ingest.user_logs_age"),
                              .most = config_integer(config, "ingest.user_logs_count"),
                              .trust_user = config_bool(config, "ingest.trust_user"),
                              .added = MAP_OF(int64_t)};
    return copies;
}

void copies_free(struct copies *copies)
{
    if (!copies)
        return;
    map_free(&copies->added);
    free(copies->path);
    free(copies);
}

/* Replaces all permissions, inherited ones too: the owner's, and `rights` for one other user. */
static int admit(int fd, uid_t uid, const char *rights)
{
    g_autofree char *text =
        g_strdup_printf("u::w%s,u:%u:%s,g::-,m::%s,o::-", rights, uid, rights, rights);
    acl_t acl = acl_from_text(text);
    int result = acl ? acl_set_fd(fd, acl) : -1;
    acl_free(acl);
    return result;
}

static int acl_error(const char *path, struct error *err)
{
    if (errno == ENOTSUP)
        return error_set(err, "the file system of %s has no POSIX ACLs", path);
    return error_errno(err, "cannot write to %s", path);
}

/* Every user must be able to pass through it, whatever the daemon's umask. */
static int make_top(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0)
        return 0;
    if (owned_folder(path, TOP_MODE, err) < 0)
        return -1;
    return chmod(path, TOP_MODE) < 0 ? error_errno(err, "cannot open %s to the users", path) : 0;
}

/* Returns a descriptor of the user's folder. */
static int open_folder(const struct copies *copies, uid_t uid, struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%u", copies->path, uid);
    int folder = -1;
    if (make_top(copies->path, err) == 0 && owned_folder(path, 0700, err) == 0) {
        folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0 || admit(folder, uid, "rx") < 0) {
            acl_error(copies->path, err);
            if (folder >= 0)
                close(folder);
            folder = -1;
        }
    }
    return folder;
}

static int write_frame(void *context, const GString *batch, struct error *err)
{
    size_t room = ZSTD_compressBound(batch->len);
    g_autofree void *frame = g_malloc(room);
    size_t length = ZSTD_compress(frame, room, batch->str, batch->len, PACKING_LEVEL);
    int result = ZSTD_isError(length) ? -1 : file_write_all(*(int *)context, frame, length);
    return result < 0 ? error_errno(err, "cannot write a log") : 0;
}

/* The file's time is the run's end, by which the copies are trimmed. */
static int write_copy(int folder, uid_t uid, const struct log *log, const char *name,
                      struct error *err)
{
    unlinkat(folder, DRAFT, 0);
    int fd = openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot make a file");
    struct log_writer writer = {.write = write_frame, .context = &fd, .batch = g_string_new(NULL)};
    int64_t ended_us = parts_period(log->parts).ended_us;
    struct timespec ended = {ended_us / 1000000, ended_us % 1000000 * 1000};
    int result = log_write(&writer, log, err) < 0 ? -1 : log_flush(&writer, err);
    if (result == 0 &&
        (admit(fd, uid, "r") < 0 || futimens(fd, (struct timespec[]){ended, ended}) < 0 ||
         renameat(folder, DRAFT, folder, name) < 0))
        result = error_errno(err, "cannot write a log");
    close(fd);
    g_string_free(writer.batch, TRUE);
    return result;
}

struct copy {
    char name[RUN_ID_LENGTH + sizeof SUFFIX];
    double ended;
};

static int newest_first(const void *left, const void *right)
{
    const struct copy *a = left;
    const struct copy *b = right;
    return (a->ended < b->ended) - (a->ended > b->ended);
}

/* The caller frees the list. */
static struct copy *list_copies(DIR *folder, size_t *count)
{
    struct copy *list = NULL;
    *count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strlen(entry->d_name) != sizeof list->name - 1 ||
            !g_str_has_suffix(entry->d_name, SUFFIX) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        struct copy *copy = MEM_APPEND(list, *count);
        memcpy(copy->name, entry->d_name, sizeof copy->name);
        copy->ended = clock_seconds(status.st_mtim);
    }
    if (list)
        qsort(list, *count, sizeof *list, newest_first);
    return list;
}

static void trim_folder(const struct copies *copies, uid_t uid)
{
    g_autofree char *path = g_strdup_printf("%s/%u", copies->path, uid);
    DIR *folder = opendir(path);
    size_t count = 0;
    g_autofree struct copy *list = folder ? list_copies(folder, &count) : NULL;
    double oldest = clock_now() - copies->age_seconds;
    for (size_t i = 0; i < count; i++)
        if ((int64_t)i >= copies->most || list[i].ended < oldest)
            unlinkat(dirfd(folder), list[i].name, 0);
    if (folder)
        closedir(folder);
    rmdir(path); /* only if it is empty */
}

static int put(struct copies *copies, uid_t uid, const struct log *log, struct error *err)
{
    int folder = open_folder(copies, uid, err);
    if (folder < 0)
        return -1;
    g_autofree char *name = g_strdup_printf("%s" SUFFIX, log->run_id);
    int result = 0;
    if (log->parts.count == 0)
        unlinkat(folder, name, 0);
    else if (write_copy(folder, uid, log, name, err) < 0)
        result = error_context(err, "%s/%u", copies->path, uid);
    close(folder);
    /* A flood must not fill the disk before the pass ends. */
    int64_t *added = map_add(&copies->added, &uid, sizeof uid, NULL);
    if (++*added > copies->most) {
        trim_folder(copies, uid);
        *added = 0;
    }
    return result;
}

void copies_put(struct copies *copies, uid_t owner, const struct log *log)
{
    double ended = (double)parts_period(log->parts).ended_us / 1e6;
    if (log->parts.count && ended < clock_now() - copies->age_seconds)
        return;
    if (copies->trust_user) {
        const struct passwd *account = getpwnam(log->owner.user);
        if (!account)
            return;
        owner = account->pw_uid;
    }
    struct error err;
    bool failing = put(copies, owner, log, &err) < 0;
    if (failing && !copies->failing)
        notice("%s; users get no copies of their logs", err.text);
    copies->failing = failing;
}

static void add_every_user(struct copies *copies)
{
    DIR *top = opendir(copies->path);
    for (struct dirent *entry; top && (entry = readdir(top));) {
        char *rest;
        uid_t uid = (uid_t)strtoul(entry->d_name, &rest, 10);
        if (!*rest)
            map_add(&copies->added, &uid, sizeof uid, NULL);
    }
    if (top)
        closedir(top);
}

void copies_trim(struct copies *copies)
{
    if (clock_elapsed() >= copies->sweep_due) {
        add_every_user(copies);
        copies->sweep_due = clock_elapsed() + SWEEP_SECONDS;
    }
    for (size_t i = 0; i < copies->added.count; i++)
        trim_folder(copies, *(const uid_t *)map_key_at(&copies->added, i));
    map_free(&copies->added);
}

static int remove_from_folder(const char *path, const struct map *run_ids, struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_errno(err, "cannot read %s", path);
    size_t count = 0;
    g_autofree struct copy *list = list_copies(folder, &count);
    int result = 0;
    unlinkat(dirfd(folder), DRAFT, 0);
    for (size_t i = 0; i < count && result == 0; i++)
        if (map_find(run_ids, list[i].name, RUN_ID_LENGTH) &&
            unlinkat(dirfd(folder), list[i].name, 0) < 0 && errno != ENOENT)
            result = error_errno(err, "cannot delete %s/%s", path, list[i].name);
    fsync(dirfd(folder));
    closedir(folder);
    rmdir(path); /* only if it is empty */
    return result;
}

int copies_remove(const struct config *config, const struct map *run_ids, struct error *err)
{
    const char *path = config_text(config, "ingest.user_logs");
    DIR *top = path ? opendir(path) : NULL;
    if (!top)
        return !path || errno == ENOENT ? 0 : error_errno(err, "cannot read %s", path);
    int result = 0;
    for (struct dirent *entry; result == 0 && (entry = readdir(top));) {
        g_autofree char *folder = g_build_filename(path, entry->d_name, NULL);
        if (g_ascii_isdigit(entry->d_name[0]))
            result = remove_from_folder(folder, run_ids, err);
    }
    closedir(top);
    return result;
}

static int read_frames(const GString *file, struct log_reader *reader, struct error *err)
{
    int result = 0;
    for (size_t at = 0, packed; at < file->len && result == 0; at += packed) {
        packed = ZSTD_findFrameCompressedSize(file->str + at, file->len - at);
        unsigned long long length = ZSTD_getFrameContentSize(file->str + at, file->len - at);
        if (ZSTD_isError(packed) || length > ARCHIVE_BATCH_LIMIT)
            return error_set(err, "it is damaged");
        g_autofree char *batch = g_malloc0(length + 1);
        if (ZSTD_decompress(batch, length, file->str + at, packed) != length)
            result = error_set(err, "it is damaged");
        else
            result = log_read(reader, batch, length, 0, err);
    }
    return result;
}

static int read_copy(const char *folder, const char *name, struct log_reader *reader,
                     struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s", folder, name);
    g_autoptr(GString) file = g_string_new(NULL);
    int result = file_read(path, COPY_BYTES_LIMIT, file, err);
    if (result < 0 && access(path, F_OK) < 0)
        result = 0; /* trimmed meanwhile */
    else if (result == 0 && read_frames(file, reader, err) < 0)
        result = error_context(err, "%s", path);
    log_reader_end(reader);
    return result;
}

int copies_read(const struct config *config, struct log_reader *reader, struct error *err)
{
    const char *top = config_text(config, "ingest.user_logs");
    if (!top)
        return 0;
    g_autofree char *path = g_strdup_printf("%s/%u", top, geteuid());
    DIR *folder = opendir(path);
    int result = folder || errno == ENOENT ? 0 : error_errno(err, "cannot read %s", path);
    size_t count = 0;
    g_autofree struct copy *list = folder ? list_copies(folder, &count) : NULL;
    for (size_t i = 0; i < count && result == 0; i++)
        if (!reader->wanted || g_str_has_prefix(list[i].name, reader->wanted))
            result = read_copy(path, list[i].name, reader, err);
    if (folder)
        closedir(folder);
    return result;
}
