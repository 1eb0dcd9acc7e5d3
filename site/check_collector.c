/* The doctor's checks of the collector: its files, and a real run under each MPI. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/install.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/process.h"
#include "site/collector_conf.h"
#include "site/doctor.h"

enum { POLL_MICROSECONDS = 100000, PROBE_RANKS = 2 };

static const struct mpi {
    const char *name; /* in file names */
    const char *title;
    const char *marks[2]; /* in what its launcher says for --version */
} libraries[] = {{"mpich", "MPICH", {"HYDRA", "Intel(R) MPI"}},
                 {"openmpi", "Open MPI", {"OpenRTE", "Open MPI"}}};

static const char *const launchers[] = {"mpiexec.mpich", "mpiexec.openmpi", "mpiexec"};

static bool is_a_spool(const struct config *config, const char *path)
{
    struct stat wanted;
    struct stat status;
    for (const char *const *spool = config_paths(config, "ingest.spool"); *spool; spool++)
        if (stat(path, &wanted) == 0 && stat(*spool, &status) == 0 &&
            wanted.st_dev == status.st_dev && wanted.st_ino == status.st_ino)
            return true;
    return false;
}

/* Jobs take a file that they cannot read for an empty one, which turns the collector on for all. */
static void check_readable(struct doctor *doctor, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !(status.st_mode & S_IROTH)) {
        doctor_fault(doctor, "users cannot read %s, so their jobs ignore it", path);
        doctor_fix(path, "chmod 644");
    }
}

static void check_site_file(struct doctor *doctor)
{
    char *path = collector_conf_path(doctor->config_path, COLLECTOR_CONF);
    char *rollout_path = collector_conf_path(doctor->config_path, ROLLOUT_CONF);
    check_readable(doctor, path);
    check_readable(doctor, rollout_path);
    char *disable = collector_conf_value(path, "disable");
    char *local = collector_conf_value(path, "spool");
    char *central = collector_conf_value(rollout_path, "central_spool");
    const char *spool = central ? central : local ? local : "/var/spool/mpicensus";
    struct error ignored;
    bool off = false;
    /* To the collector, all but a clear no is a yes. */
    if (disable && (parse_bool(disable, &off, &ignored) < 0 || off)) {
        doctor_warn(doctor, "it is switched off for everybody");
        doctor_fix(path, "remove 'disable' from");
    }
    if (is_a_spool(doctor->config, spool)) {
        doctor_ok(doctor, "its records go to %s", spool);
    } else {
        doctor_fault(doctor, "its records go to %s, which ingest does not read", spool);
        doctor_fix(central ? rollout_path : path, "name a folder of ingest.spool in");
    }
    free(central);
    free(local);
    free(disable);
    free(rollout_path);
    free(path);
}

static char *site_file_setting(const struct doctor *doctor)
{
    char *path = collector_conf_path(doctor->config_path, COLLECTOR_CONF);
    char *setting = g_strdup_printf("AP_SITE_FILE=%s", path);
    free(path);
    return setting;
}

void check_collector(struct doctor *doctor)
{
    struct error err;
    char *preload = install_find("libexec/mpicensus/preload", &err);
    char *site_file = site_file_setting(doctor);
    const struct process check = {.words = (const char *[]){preload, "--check", NULL},
                                  .settings = (const char *[]){site_file, NULL},
                                  .timeout_seconds = doctor->timeout_seconds};
    g_autoptr(GString) faults = g_string_new(NULL);
    if (preload && process_run(&check, faults, &err) < 0 && !faults->len)
        doctor_fault(doctor, "%s", err.text);
    for (char *rest = faults->str, *line; (line = strsep(&rest, "\n")) && *line;) {
        doctor_fault(doctor, "%s", line);
        doctor_fix(NULL, "correct that line");
    }
    free(site_file);
    free(preload);
    check_site_file(doctor);
}

/* One launch of the probe program. */
struct trial {
    struct doctor *doctor;
    const struct mpi *mpi;
    const char *launcher;
    char *collector, *probe;
    int64_t last_run; /* the database's newest row before the launch */
};

/* The launcher is the administrator's own command line. The rest reaches the shell as arguments. */
static int launch(const struct trial *trial, struct error *err)
{
    const struct doctor *doctor = trial->doctor;
    char *script =
        g_strdup_printf("exec %s%s env \"$@\"", trial->launcher, doctor->launcher ? "" : " -n 2");
    char *preload = g_strdup_printf("LD_PRELOAD=%s", trial->collector);
    char *spool = g_strdup_printf("AP_SPOOL=%s", config_text(doctor->config, "ingest.spool"));
    char *site_file = site_file_setting(doctor);
    const struct process process = {
        .words = (const char *[]){"sh", "-c", script, "sh", preload, spool, site_file,
                                  "AP_DISABLE=0", trial->probe, NULL},
        .settings = (const char *[]){"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                     "OMPI_MCA_rmaps_base_oversubscribe=1", NULL},
        .name = "it",
        .timeout_seconds = doctor->timeout_seconds};
    int result = process_run(&process, NULL, err);
    free(site_file);
    free(spool);
    free(preload);
    free(script);
    return result;
}

/* With no daemon to do it, the record is loaded as the daemon would: by the database's owner. */
static int ingest_once(const struct doctor *doctor, struct error *err)
{
    const char *db = config_text(doctor->config, "site.db");
    const char *spool = config_text(doctor->config, "ingest.spool");
    const char *file = access(doctor->config_path, R_OK) == 0 ? doctor->config_path : "/dev/null";
    struct stat owner;
    if (stat(spool, &owner) < 0)
        return error_errno(err, "%s", spool);
    const struct process process = {.words = (const char *[]){"/proc/self/exe", "ingest", "--once",
                                                              "--config", file, "--db", db,
                                                              "--spool", spool, NULL},
                                    .as_owner = &owner,
                                    .name = "ingest",
                                    .timeout_seconds = doctor->timeout_seconds};
    return process_run(&process, NULL, err);
}

/* The probe's row in the table `run`. */
static int await_run(const struct trial *trial, int64_t *row, struct error *err)
{
    const struct doctor *doctor = trial->doctor;
    if (!doctor->daemon_running && ingest_once(doctor, err) < 0)
        return -1;
    double deadline = clock_elapsed() + (doctor->daemon_running ? doctor->timeout_seconds : 0);
    for (;; usleep(POLL_MICROSECONDS)) {
        sqlite3_stmt *find = db_query(doctor->db, err, "site/doctor.sql#probe_run", "lsi",
                                      trial->last_run, trial->mpi->name, PROBE_RANKS);
        int found = db_integer(doctor->db, find, row, err);
        if (found)
            return found < 0 ? -1 : 0;
        if (clock_elapsed() >= deadline)
            return error_set(err, "it ran, but no complete run of two ranks reached the database");
    }
}

static void check_counters(struct doctor *doctor, int64_t row)
{
    struct error err;
    sqlite3_stmt *events = db_query(doctor->db, &err, "site/doctor.sql#events", "l", row);
    const char *names = db_step(doctor->db, events, &err) > 0 ? db_column_text(events, 0) : NULL;
    doctor->topic = "PAPI";
    if (!names) {
        doctor_warn(doctor, "that run has no counters; all else is recorded");
        doctor_fix(NULL, "install PAPI, and let users count: sysctl kernel.perf_event_paranoid=2");
    } else if (!strstr(names, "PAPI_")) {
        doctor_warn(doctor, "that run counted no preset hardware event, only %s", names);
        doctor_fix(NULL, "if papi_avail shows any here, list them as 'events' in collector.conf");
    } else {
        doctor_ok(doctor, "that run counted %s", names);
    }
    doctor->topic = "MPI";
    sqlite3_reset(events);
}

static void follow_a_run(struct trial *trial)
{
    struct doctor *doctor = trial->doctor;
    const char *title = trial->mpi->title;
    struct error err;
    int64_t row = 0;
    sqlite3_stmt *last = db_statement(doctor->db, "site/doctor.sql#last_run", &err);
    if (db_integer(doctor->db, last, &trial->last_run, &err) < 0 || launch(trial, &err) < 0) {
        doctor_fault(doctor, "%s: '%s' did not start two ranks: %s", title, trial->launcher,
                     err.text);
        doctor_fix(NULL, "name a command that does: --launcher 'srun -n 2' --mpi %s",
                   trial->mpi->name);
    } else if (await_run(trial, &row, &err) < 0) {
        doctor_fault(doctor, "%s: %s", title, err.text);
        doctor_fix(NULL, "see 'mpicensus status', and what a run says with AP_DEBUG_LEVEL=1");
    } else {
        doctor_ok(doctor, "%s: a run of two ranks reached the database", title);
        check_counters(doctor, row);
    }
}

static char *find_part(const char *before, const struct mpi *mpi, const char *after,
                       struct error *err)
{
    char *name = g_strdup_printf("%s%s%s", before, mpi->name, after);
    char *path = install_find(name, err);
    free(name);
    return path;
}

static void check_library(struct doctor *doctor, const struct mpi *mpi, const char *launcher)
{
    struct error err;
    struct trial trial = {doctor, mpi, launcher, install_collector(&err), NULL, 0};
    char *back_end = trial.collector ? find_part("lib/mpicensus/", mpi, ".so", &err) : NULL;
    trial.probe = back_end ? find_part("libexec/mpicensus/probe-", mpi, "", &err) : NULL;
    if (!trial.probe) {
        doctor_fault(doctor, "%s is here, but its runs are not measured: %s", mpi->title, err.text);
        doctor_fix(NULL, "build and install again with: make MPICC_%s=/path/to/mpicc", mpi->name);
    } else if (doctor->db) {
        follow_a_run(&trial);
    } else {
        doctor_ok(doctor, "%s has a back end; a trial run needs the database", mpi->title);
    }
    free(trial.probe);
    free(back_end);
    free(trial.collector);
}

static const struct mpi *library_of(const struct doctor *doctor, const char *launcher)
{
    struct error ignored;
    g_autoptr(GString) version = g_string_new(NULL);
    char *program = g_strndup(launcher, strcspn(launcher, " "));
    const struct process process = {.words = (const char *[]){program, "--version", NULL},
                                    .timeout_seconds = doctor->timeout_seconds};
    if (process_exists(program))
        process_run(&process, version, &ignored);
    const struct mpi *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(libraries[i].marks); j++)
            if (strstr(version->str, libraries[i].marks[j]))
                found = &libraries[i];
    free(program);
    return found;
}

static const char *launcher_for(const struct doctor *doctor, const struct mpi *mpi)
{
    if (doctor->mpi && strcmp(doctor->mpi, mpi->name) != 0)
        return NULL;
    if (doctor->launcher)
        return doctor->mpi || library_of(doctor, doctor->launcher) == mpi ? doctor->launcher : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
        if (library_of(doctor, launchers[i]) == mpi)
            return launchers[i];
    return NULL;
}

void check_mpi(struct doctor *doctor)
{
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        const char *launcher = launcher_for(doctor, &libraries[i]);
        if (launcher)
            check_library(doctor, &libraries[i], launcher);
        found |= launcher != NULL;
    }
    if (!found) {
        doctor_warn(doctor, "no launcher of a known MPI was found, so no run was tried");
        doctor_fix(NULL, "load an MPI module, or use --launcher 'srun -n 2' --mpi mpich|openmpi");
    }
}
