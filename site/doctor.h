/* Checks a live site. Each check prints its findings as it goes, and says how to fix a fault. */
#pragma once

#include <stdbool.h>

#include "base/config.h"
#include "db/db.h"

struct doctor {
    const struct config *config;
    const char *config_path;
    const char *launcher; /* a command that starts two ranks, or NULL to try each mpiexec */
    const char *mpi;      /* the library that `launcher` starts, or NULL to ask it */
    double timeout_seconds;

    struct db *db; /* NULL if it cannot be read */
    bool daemon_running;
    const char *topic; /* of the check that is running */
    int faults, warnings;
};

/* Runs every check, and returns the number of faults. */
int doctor_examine(struct doctor *doctor);

/* The rest is for the checks. */

void doctor_ok(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2);
/* Something that works, or is optional, but that a site may not mean. */
void doctor_warn(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2);
void doctor_fault(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2);
/* Follows a warning or a fault. `path`, unless NULL, is quoted for a shell and put at the end. */
void doctor_fix(const char *path, const char *format, ...) PRINTF_LIKE(2);

void check_database(struct doctor *doctor);
void check_spools(struct doctor *doctor);
void check_user_logs(struct doctor *doctor);
void check_disk_space(struct doctor *doctor);
void check_backups(struct doctor *doctor);
void check_collector(struct doctor *doctor);
void check_mpi(struct doctor *doctor);
void check_daemon(struct doctor *doctor);
void check_scheduler(struct doctor *doctor);
void check_mail(struct doctor *doctor);
void check_tasks(struct doctor *doctor);
