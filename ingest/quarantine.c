#include "ingest/quarantine.h"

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
#include "ingest/record.h"
#include "ingest/spool.h"

#define REASON ".reason"
enum { FOLDER_MODE = 0750, FILE_MODE = 0640, MOST_SAID = 20 };
/* Copies of bad files must not take the database's last room. */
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
    struct text bytes = {0};
    int fd = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool copied = fd >= 0 && file_read_fd(fd, from, RECORD_BYTES_LIMIT, &bytes, &ignored) == 0 &&
                  file_write(to, bytes.data, bytes.length, FILE_MODE, &ignored) == 0;
    if (fd >= 0)
        close(fd);
    text_free(&bytes);
    return copied;
}

static bool move(const char *path, const struct stat *status, const char *folder, const char *to)
{
    /* Staff who look through the quarantine must not follow a link or hang on a FIFO. */
    if (!S_ISREG(status->st_mode))
        return !S_ISDIR(status->st_mode) && unlink(path) == 0;
    if (rename(path, to) == 0)
        return true;
    /* A second name may be all that lets a user see this file, so it is never copied. */
    return errno == EXDEV && status->st_nlink == 1 && status->st_size <= RECORD_BYTES_LIMIT &&
           has_room(folder) && copy_across(path, to) && unlink(path) == 0;
}

static int write_reason(const char *to, const char *path, const struct stat *status,
                        const char *cause, struct error *err)
{
    struct text text = {0};
    escape_terminal(&text, cause);
    text_add(&text, "\nfile: ");
    escape_terminal(&text, spool_first_name(path));
    text_printf(&text, "\nowner: uid %u\nsize: %jd\nrefused: %s\n", status->st_uid,
                (intmax_t)status->st_size, format_time((int64_t)clock_now()).text);
    char *reason = mem_printf("%s" REASON, to);
    int result = file_write(reason, text.data, text.length, FILE_MODE, err);
    free(reason);
    text_free(&text);
    return result;
}

/* Its first name if that is free, and else the one with its claim's number. */
static char *destination(const char *folder, const char *path)
{
    char *to = mem_printf("%s/%s", folder, spool_first_name(path));
    struct stat status;
    if (lstat(to, &status) < 0 && string_ends_with(to, ".mpicensus"))
        return to;
    free(to);
    return mem_printf("%s/%s", folder, basename(path));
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
    char *folder = mem_printf("%s/%s", quarantine->path, refusal_name(refusal));
    char *to = destination(folder, path);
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
        char *aside = spool_set_aside_refused(path);
        say(quarantine, path, cause, "left as", aside ? aside : path);
        free(aside);
    }
    free(to);
    free(folder);
}

int64_t quarantine_count(const struct quarantine *quarantine, enum refusal refusal)
{
    char *path = mem_printf("%s/%s", quarantine->path, refusal_name(refusal));
    DIR *folder = opendir(path);
    int64_t count = folder || errno == ENOENT ? 0 : -1;
    free(path);
    if (!folder)
        return count;
    for (struct dirent *entry; (entry = readdir(folder));)
        count += string_ends_with(entry->d_name, REASON);
    closedir(folder);
    return count;
}
