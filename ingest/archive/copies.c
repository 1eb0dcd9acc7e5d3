#include "ingest/archive/copies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "ingest/archive/copy_file.h"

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

struct copy {
    char name[RUN_ID_LENGTH + sizeof COPY_SUFFIX];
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
            !g_str_has_suffix(entry->d_name, COPY_SUFFIX) ||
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
    int folder = copy_open_user_folder(copies->path, uid, err);
    if (folder < 0)
        return -1;
    g_autofree char *name = g_strdup_printf("%s" COPY_SUFFIX, log->run_id);
    int result = 0;
    if (log->parts.count == 0)
        unlinkat(folder, name, 0);
    else if (copy_write(folder, name, log, uid, err) < 0)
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

/* Leaves the files' owner in `uid`, unless the records are believed. */
static bool find_account(const struct copies *copies, const char *user, uid_t *uid)
{
    const struct passwd *account = copies->trust_user ? getpwnam(user) : NULL;
    if (account)
        *uid = account->pw_uid;
    return account || !copies->trust_user;
}

static void note_outcome(struct copies *copies, int result, const struct error *err)
{
    if (result < 0 && !copies->failing)
        notice("%s; users get no copies of their logs", err->text);
    copies->failing = result < 0;
}

void copies_put(struct copies *copies, uid_t owner, const struct log *log)
{
    double ended = (double)parts_period(log->parts).ended_us / 1e6;
    if (log->parts.count && ended < clock_now() - copies->age_seconds)
        return;
    struct error err;
    if (find_account(copies, log->owner.user, &owner))
        note_outcome(copies, put(copies, owner, log, &err), &err);
}

char *copies_put_named(struct copies *copies, uid_t owner, const struct log *log, const char *name)
{
    if (!find_account(copies, log->owner.user, &owner))
        return NULL;
    struct error err;
    int folder = copy_open_user_folder(copies->path, owner, &err);
    int result = folder < 0 ? -1 : copy_write(folder, name, log, owner, &err);
    if (folder >= 0)
        close(folder);
    note_outcome(copies, result, &err);
    return result < 0 ? NULL : g_strdup_printf("%s/%u/%s", copies->path, owner, name);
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
    unlinkat(dirfd(folder), COPY_DRAFT, 0);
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
    for (size_t i = 0; i < count && result == 0; i++) {
        g_autofree char *file = g_build_filename(path, list[i].name, NULL);
        if (!reader->wanted || g_str_has_prefix(list[i].name, reader->wanted))
            result = copy_read(file, NULL, reader, err);
    }
    if (folder)
        closedir(folder);
    return result;
}
