/* The doctor's checks of what runs and what is talked to: daemon, scheduler, mail and timed tasks.
 */
#include <glob.h>
#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/process.h"
#include "ingest/daemon/health.h"
#include "ingest/schedulers/sync.h"
#include "reports/mail/feedback.h"
#include "site/doctor.h"

void check_daemon(struct doctor *doctor)
{
    struct ingest_health health = {0};
    struct error err;
    if (!doctor->db)
        return;
    if (ingest_health_read(doctor->config, doctor->db, &health, &err) < 0) {
        doctor_fault(doctor, "%s", err.text);
        doctor_fix(NULL, "run this as root or as the daemon's account");
    } else if (health.daemon_running) {
        doctor_ok(doctor, "it is running");
    } else {
        doctor_warn(doctor, "it is not running, so records pile up in the spool");
        doctor_fix(NULL, "systemctl enable --now mpicensus-ingest");
    }
    if (health.quarantined > 0) {
        doctor_warn(doctor, "records in quarantine: %s",
                    format_count((double)health.quarantined).text);
        doctor_fix(NULL, "'mpicensus status' gives the reasons; delete those that you have seen");
    }
    doctor->daemon_running = health.daemon_running;
    ingest_health_free(&health);
}

void check_scheduler(struct doctor *doctor)
{
    const struct config *config = doctor->config;
    bool chosen =
        config_text(config, "jobs.url") || config_layer_of(config, "jobs.sacct") != CONFIG_DEFAULT;
    g_autoptr(GString) found = g_string_new(NULL);
    struct error err;
    if (!chosen && !process_exists(config_text(config, "jobs.sacct"))) {
        doctor_warn(doctor, "there is no sacct and no slurmrestd, so coverage will be unknown");
        doctor_fix(NULL, "set url under [jobs], or load job records with 'mpicensus jobs import'");
    } else if (jobs_check_source(config, found, &err) < 0) {
        (chosen ? doctor_fault : doctor_warn)(doctor, "%s", err.text);
        doctor_fix(NULL, "see that Slurm's accounting is up, and check the keys under [jobs]");
    } else {
        doctor_ok(doctor, "%s", found->str);
    }
}

void check_mail(struct doctor *doctor)
{
    const char *server = config_text(doctor->config, "mail.server");
    struct error err;
    if (!server) {
        doctor_warn(doctor, "no server is set, so feedback cannot be sent");
        doctor_fix(NULL, "set server, from and domain under [mail]");
    } else if (feedback_check(doctor->config, &err) < 0) {
        doctor_fault(doctor, "%s", err.text);
        doctor_fix(NULL, "see that the server is up, and check the keys under [mail]");
    } else {
        doctor_ok(doctor, "%s answers; nothing was sent", server);
    }
}

void check_tasks(struct doctor *doctor)
{
    char *pattern = g_strdup_printf("%s.tasks/*.failed", config_text(doctor->config, "site.db"));
    glob_t failed = {0};
    glob(pattern, 0, NULL, &failed);
    for (size_t i = 0; i < failed.gl_pathc; i++) {
        const char *name = strrchr(failed.gl_pathv[i], '/') + 1;
        doctor_fault(doctor, "the last %.*s failed", (int)strcspn(name, "."), name);
        doctor_fix(failed.gl_pathv[i], "see why in");
    }
    if (!failed.gl_pathc)
        doctor_ok(doctor, "no recurring task has failed");
    globfree(&failed);
    free(pattern);
}
