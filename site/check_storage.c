/* The doctor's checks of folders and files: who owns them, who can read them, and where they lie.
 */
#include <acl/libacl.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"
#include "base/memory.h"
#include "collector/common/shard.h"
#include "site/doctor.h"
#include "site/init.h"

static const double FULL_BYTES = 0x1p28;
static const double LOW_SHARE = 0.05;

/* SQLite's locks and shared memory do not hold on these. The numbers are those of statfs(2). */
static const struct {
    unsigned long magic;
    const char *name;
} network_file_systems[] = {{0x6969, "NFS"},        {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"},
                            {0x19830326, "BeeGFS"}, {0x00c36400, "CephFS"}, {0xaad7aaea, "PanFS"},
                            {0xff534d42, "CIFS"},   {0xfe534d42, "SMB"},    {0x5346414f, "AFS"},
                            {0x01021997, "9P"},     {0x65735546, "FUSE"}};

static const char *network_file_system(unsigned long magic)
{
    for (size_t i = 0; i < G_N_ELEMENTS(network_file_systems); i++)
        if (network_file_systems[i].magic == magic)
            return network_file_systems[i].name;
    return NULL;
}

/* The nearest folder above `path` that not all users can pass, which the caller frees, or NULL. */
static char *closed_folder_above(const char *path)
{
    char *folder = realpath(path, NULL);
    for (char *slash; folder && (slash = strrchr(folder + 1, '/'));) {
        struct stat status;
        *slash = '\0';
        if (stat(folder, &status) == 0 && !(status.st_mode & S_IXOTH))
            return folder;
    }
    free(folder);
    return NULL;
}

void check_database(struct doctor *doctor)
{
    const char *path = config_text(doctor->config, "site.db");
    struct error err;
    struct stat status;
    struct statfs volume;
    doctor->db = db_open(path, DB_READ, &err);
    if (!doctor->db || stat(path, &status) < 0 || statfs(path, &volume) < 0) {
        doctor_fault(doctor, "%s", doctor->db ? strerror(errno) : err.text);
        doctor_fix(NULL, "run this as root or as staff; on a new site, run 'mpicensus init'");
        return;
    }
    const char *network = network_file_system((unsigned long)volume.f_type & 0xffffffff);
    char *closed = closed_folder_above(path);
    bool public = (status.st_mode & (S_IROTH | S_IWOTH)) && !closed;
    if (network) {
        doctor_fault(doctor, "%s is on %s, where SQLite can corrupt it", path, network);
        doctor_fix(NULL, "stop the daemon, move the database to a local disk, and set site.db");
    }
    if (public) {
        doctor_fault(doctor, "every user can read %s, and so everybody's runs", path);
        char *folder = g_path_get_dirname(path);
        doctor_fix(folder, "give it a folder of its own, then chmod 2750");
        free(folder);
    }
    if (!network && !public)
        doctor_ok(doctor, "%s opens, is on a local disk, and is closed to users", path);
    free(closed);
}

static void check_spool_mode(struct doctor *doctor, const char *path, const struct stat *status)
{
    if ((status->st_mode & ALLPERMS) == SPOOL_MODE)
        return;
    doctor_fault(doctor,
                 "%s has mode %04o; with %o all users can write, the daemon can read, "
                 "and nobody sees another's records",
                 path, status->st_mode & ALLPERMS, SPOOL_MODE);
    doctor_fix(path, "chmod %o", SPOOL_MODE);
}

static void check_shards(struct doctor *doctor, const char *spool)
{
    for (unsigned number = 0; number < SHARD_COUNT; number++) {
        g_autofree char *path = g_strdup_printf("%s/%02x", spool, number);
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (shard_is_trusted(spool, basename(path))) {
            check_spool_mode(doctor, path, &status);
        } else {
            doctor_warn(doctor, "%s of uid %u is no shard of the site's, and is not used", path,
                        status.st_uid);
            doctor_fix(path, "see what it holds, and remove");
        }
    }
}

static void check_spool(struct doctor *doctor, const char *spool)
{
    struct stat status;
    struct stat database;
    if (stat(spool, &status) < 0 || !S_ISDIR(status.st_mode)) {
        doctor_fault(doctor, "%s is not a folder that can be reached", spool);
        doctor_fix(NULL, "mount its file system, or run 'mpicensus init'");
        return;
    }
    int faults = doctor->faults;
    check_spool_mode(doctor, spool, &status);
    check_shards(doctor, spool);
    const char *db = config_text(doctor->config, "site.db");
    if (stat(db, &database) == 0 && database.st_uid != status.st_uid) {
        doctor_fault(doctor, "%s does not belong to the database's owner, the daemon", spool);
        doctor_fix(spool, "chown %u:$(id -g %u)", database.st_uid, database.st_uid);
    }
    char *closed = closed_folder_above(spool);
    if (closed) {
        doctor_warn(doctor, "not all users can reach %s, so their runs are not recorded", spool);
        doctor_fix(closed, "chmod o+x");
    } else if (faults == doctor->faults) {
        doctor_ok(doctor, "%s has the right owner and mode", spool);
    }
    free(closed);
}

void check_spools(struct doctor *doctor)
{
    for (const char *const *spool = config_paths(doctor->config, "ingest.spool"); *spool; spool++)
        check_spool(doctor, *spool);
}

void check_user_logs(struct doctor *doctor)
{
    const char *path = config_text(doctor->config, "ingest.user_logs");
    struct stat status;
    if (!path) {
        doctor_warn(doctor, "users cannot see their own runs with 'mpicensus show'");
        doctor_fix(NULL, "set user_logs under [ingest], and run 'mpicensus init'");
    } else if (stat(path, &status) < 0) {
        doctor_fault(doctor, "%s: %s", path, strerror(errno));
        doctor_fix(NULL, "run 'mpicensus init'");
    } else if (acl_extended_file(path) < 0 && errno == ENOTSUP) {
        doctor_fault(doctor, "the file system of %s has no POSIX ACLs, so no logs are kept", path);
        doctor_fix(NULL, "set user_logs under [ingest] to a folder on one that has them");
    } else if ((status.st_mode & (S_IWGRP | S_IWOTH | S_IXOTH)) != S_IXOTH) {
        doctor_fault(doctor, "users must be able to enter %s, and not to write there", path);
        doctor_fix(path, "chmod 755");
    } else {
        doctor_ok(doctor, "%s can keep each user's logs for that user alone", path);
    }
}

static void check_room(struct doctor *doctor, const char *what, const char *path)
{
    struct statfs volume;
    if (statfs(path, &volume) < 0 || !volume.f_blocks)
        return;
    double free_bytes = (double)volume.f_bavail * (double)volume.f_bsize;
    double share = (double)volume.f_bavail / (double)volume.f_blocks;
    bool few_files = (double)volume.f_ffree < LOW_SHARE * (double)volume.f_files;
    bool full = free_bytes < FULL_BYTES || (volume.f_files && !volume.f_ffree);
    bool low = share < LOW_SHARE || few_files;
    (full  ? doctor_fault
     : low ? doctor_warn
           : doctor_ok)(doctor, "%s (%s) is free for the %s%s", format_bytes(free_bytes).text,
                        format_percent(share).text, what, few_files ? ", but few inodes" : "");
    if (full || low)
        doctor_fix(path, "use 'mpicensus prune', or make room on the file system of");
}

void check_disk_space(struct doctor *doctor)
{
    char *archive = config_beside_database(doctor->config, "ingest.archive", ".archive");
    check_room(doctor, "database", config_text(doctor->config, "site.db"));
    check_room(doctor, "archive", archive);
    for (const char *const *spool = config_paths(doctor->config, "ingest.spool"); *spool; spool++)
        check_room(doctor, "spool", *spool);
    free(archive);
}

/* A folder that is not there yet will be on the file system of the nearest one above it. */
static dev_t device_of(const char *path)
{
    g_autofree char *place = file_absolute(path);
    struct stat status = {0};
    for (char *slash; stat(place, &status) < 0 && (slash = strrchr(place, '/')) && place[1];)
        slash[slash == place] = '\0';
    return status.st_dev;
}

void check_backups(struct doctor *doctor)
{
    g_autofree char *path = config_beside_database(doctor->config, "periodic.backups", ".backups");
    g_autofree char *archive = config_beside_database(doctor->config, "ingest.archive", ".archive");
    if (device_of(path) == device_of(archive)) {
        doctor_warn(doctor, "%s is on the same disk as the archive, so one failure loses both",
                    path);
        doctor_fix(NULL, "set backups under [periodic] to a folder on another disk");
    } else {
        doctor_ok(doctor, "%s is on another file system than the archive", path);
    }
}
