#include "ingest/spool/quarantine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/format.h"
#include "base/memory.h"
#include "ingest/ownership.h"
#include "ingest/spool/spool.h"
#include "model/record.h"

#define REASON ".reason"
#define OWNER "\nowner: uid "
enum { FOLDER_MODE = 0750, FILE_MODE = 0640, MOST_SAID = 20 };
/* Copies of bad files must not fill the disk that holds the database. */
static const double SPARE_BYTES = 1 << 30;

struct quarantine quarantine_of(const struct config *config)
{
    return (struct quarantine){
        .path = config_beside_database(config, "ingest.quarantine", ".quarantine")};
}

static bool has_room(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 &&
           (double)disk.f_bavail * (double)disk.f_frsize > SPARE_BYTES;
}

static bool copy_across(const char *from, const char *to)
{
    struct error ignored;
    g_autoptr(GString) bytes = g_string_new(NULL);
    int fd = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool copied = fd >= 0 && file_read_fd(fd, from, RECORD_BYTES_LIMIT, bytes, &ignored) == 0 &&
                  file_write(to, bytes->str, bytes->len, FILE_MODE, &ignored) == 0;
    if (fd >= 0)
        close(fd);
    return copied;
}

static bool move(const char *path, const struct stat *status, const char *folder, const char *to)
{
    /* Staff who look through the quarantine must not follow a link or hang on a FIFO. */
    if (!S_ISREG(status->st_mode))
        return !S_ISDIR(status->st_mode) && unlink(path) == 0;
    if (rename(path, to) == 0)
        return true;
    /* A hard link is never copied: it may point to a file that its maker is not allowed to read. */
    return errno == EXDEV && status->st_nlink == 1 && status->st_size <= RECORD_BYTES_LIMIT &&
           has_room(folder) && copy_across(path, to) && unlink(path) == 0;
}

static int write_reason(const char *to, const char *path, const struct stat *status,
                        const char *cause, struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    escape_terminal(text, cause);
    g_string_append(text, "\nfile: ");
    escape_terminal(text, spool_first_name(path));
    g_string_append_printf(text, OWNER "%u\nsize: %jd\nrefused: %s\n", status->st_uid,
                           (intmax_t)status->st_size, format_time((int64_t)clock_now()).text);
    g_autofree char *reason = g_strdup_printf("%s" REASON, to);
    return file_write_unsynced(reason, text->str, text->len, FILE_MODE, err);
}

/* Its first name if that is free, and else the one with its claim's number. */
static char *destination(const char *folder, const char *path)
{
    g_autofree char *to = g_strdup_printf("%s/%s", folder, spool_first_name(path));
    struct stat status;
    if (lstat(to, &status) < 0 && g_str_has_suffix(to, ".mpicensus"))
        return g_steal_pointer(&to);
    return g_strdup_printf("%s/%s", folder, basename(path));
}

static void say(struct quarantine *quarantine, const char *path, const char *cause,
                const char *outcome, const char *place)
{
    if (++quarantine->said <= MOST_SAID)
        notice("%s: %s; %s %s", spool_first_name(path), cause, outcome, place);
    else if (quarantine->said == MOST_SAID + 1)
        notice("more bad files follow; their reasons are in %s", quarantine->path);
}

void quarantine_put(struct quarantine *quarantine, const char *path, enum refusal refusal,
                    const char *cause)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    g_autofree char *folder = g_strdup_printf("%s/%s", quarantine->path, refusal_name(refusal));
    g_autofree char *to = destination(folder, path);
    struct error trouble;
    bool noted = owned_folder(quarantine->path, FOLDER_MODE, &trouble) == 0 &&
                 owned_folder(folder, FOLDER_MODE, &trouble) == 0 &&
                 write_reason(to, path, &status, cause, &trouble) == 0;
    quarantine->count++;
    if (noted && move(path, &status, folder, to)) {
        say(quarantine, path, cause, "quarantined in", folder);
    } else {
        if (!noted && quarantine->said < MOST_SAID)
            notice("%s", trouble.text);
        g_autofree char *aside = spool_set_aside_refused(path);
        say(quarantine, path, cause, "left as", aside ? aside : path);
    }
}

/* A copied file is the daemon's, so only its reason knows the owner. The fallback is root. */
static uid_t owner_in_reason(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, OWNER) : NULL;
    return line ? (uid_t)strtoul(line + strlen(OWNER), NULL, 10) : 0;
}

int64_t quarantine_count(const struct quarantine *quarantine, enum refusal refusal, double since,
                         void (*visit)(void *context, uid_t owner), void *context)
{
    g_autofree char *path = g_build_filename(quarantine->path, refusal_name(refusal), NULL);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : -1;
    int64_t count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!g_str_has_suffix(entry->d_name, REASON))
            continue;
        count++;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            (double)status.st_mtime > since)
            visit(context, owner_in_reason(path, entry->d_name));
    }
    closedir(folder);
    return count;
}
