/* Measures the census, and compares it with the site's limits. */
#include "site/status/status.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "ingest/archive/removals.h"
#include "queries/query.h"
#include "site/status/usage.h"

static const struct limit {
    enum status_measure measure;
    bool is_least;
    const char *setting;
    struct formatted (*format)(double value);
    const char *before, *after; /* the problem's words around the value */
} limits[] = {
    {STATUS_OLDEST_WAITING, false, "status.max_wait", format_seconds, "A record has waited for",
     ": see whether 'mpicensus ingest' runs and keeps up"},
    {STATUS_NEWEST_RECORD, false, "status.max_record_age", format_seconds, "No record has come for",
     ": see whether the collector is on, with 'mpicensus doctor'"},
    {STATUS_LAST_SYNC, false, "status.max_sync_age", format_seconds,
     "No job sync has succeeded for", ": see whether its timer runs"},
    {STATUS_CORE_HOUR_COVERAGE, true, "status.min_coverage", format_percent, "Only",
     " of the recent core-hours were profiled: 'mpicensus query coverage' says what is missing"}};

static void add_problem(struct status *status, char *sentence)
{
    *MEM_APPEND(status->problems, status->problem_count) = sentence;
}

static void check_limits(const struct config *config, struct status *status)
{
    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
        double value = status->value[limit->measure];
        double bound = config_number(config, limit->setting);
        if (limit->is_least ? value < bound : value > bound)
            add_problem(status, g_strdup_printf("%s %s%s.", limit->before,
                                                limit->format(value).text, limit->after));
    }
}

static double age_of(double time)
{
    return isnan(time) ? NAN : fmax(0, round(clock_now() - time));
}

static double count_or_unknown(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

static void check_disk(const struct config *config, const char *path, struct status *status)
{
    struct statvfs disk;
    if (statvfs(path, &disk) < 0)
        return;
    double bytes = (double)disk.f_bavail * (double)disk.f_frsize;
    if (disk.f_blocks > 0 && bytes < config_number(config, "status.min_free"))
        add_problem(status, g_strdup_printf("The disk of %s is full: it has %s free.", path,
                                            format_bytes(bytes).text));
    else if (disk.f_files > 0 && disk.f_favail == 0)
        add_problem(status, g_strdup_printf("The disk of %s is full: it has no inode free.", path));
}

static void check_ingest(const struct config *config, struct status *status)
{
    const struct ingest_health *ingest = &status->ingest;
    struct archive *archive = archive_new(config);
    check_disk(config, config_text(config, "site.db"), status);
    check_disk(config, archive_path(archive), status);
    if (removals_are_unfinished(archive))
        add_problem(status, g_strdup("A removal is unfinished: if 'mpicensus forget' is not "
                                     "running, run it again."));
    archive_free(archive);
    if (ingest->failure)
        add_problem(status, g_strdup_printf("Ingest cannot load records: %s.",
                                            *ingest->failure ? ingest->failure
                                                             : "it cannot write to its disk"));
    if (ingest->recent_newer_format > 0)
        add_problem(
            status,
            g_strdup_printf(
                "Records of a newer format wait, %s in all: upgrade mpicensus on this machine.",
                format_count((double)ingest->newer_format).text));
    if ((double)ingest->recent_quarantined > config_number(config, "status.max_quarantined"))
        add_problem(
            status,
            g_strdup_printf(
                "The quarantine holds %s records: look at their reasons, and then remove them.",
                format_count((double)ingest->quarantined).text));
}

/* The default spool need not exist: the database may be loaded from elsewhere. */
static void check_spools(const struct config *config, struct status *status)
{
    for (const char *const *path = config_paths(config, "ingest.spool"); *path; path++) {
        check_disk(config, *path, status);
        if (access(*path, F_OK) == 0 || errno == EACCES)
            continue;
        status->missing_spool = *path;
        if (config_layer_of(config, "ingest.spool") != CONFIG_DEFAULT)
            add_problem(status, g_strdup_printf("The spool %s cannot be reached: %s.", *path,
                                                strerror(errno)));
    }
}

static int read_ingest(const struct config *config, struct db *db, struct status *status,
                       struct error *err)
{
    const struct ingest_health *ingest = &status->ingest;
    if (ingest_health_read(config, db, &status->ingest, err) < 0)
        return -1;
    check_ingest(config, status);
    check_spools(config, status);
    status->value[STATUS_DAEMON_RUNNING] = ingest->daemon_running;
    status->value[STATUS_BACKLOG] = count_or_unknown(ingest->backlog);
    status->value[STATUS_OLDEST_WAITING] = age_of(ingest->oldest_waiting);
    status->value[STATUS_SETTLING] = count_or_unknown(ingest->settling);
    status->value[STATUS_NEWER_FORMAT] = count_or_unknown(ingest->newer_format);
    status->value[STATUS_NEWEST_RECORD] = age_of(ingest->newest_record);
    status->value[STATUS_QUARANTINED] = count_or_unknown(ingest->quarantined);
    return 0;
}

static int read_sync(struct db *db, struct status *status, struct error *err)
{
    sqlite3_stmt *row = db_statement(db, "site/status/status.sql#last_sync", err);
    int found = db_step(db, row, err);
    if (found <= 0)
        return found;
    const char *failure = db_column_text(row, 2);
    status->sync_source = g_strdup(db_column_text(row, 0));
    status->value[STATUS_LAST_SYNC] = age_of(db_column_number(row, 1));
    status->value[STATUS_SYNC_FAILED] = failure != NULL;
    if (failure)
        add_problem(status, g_strdup_printf("The last job sync failed: %s.", failure));
    sqlite3_reset(row);
    return 0;
}

static int read_number(struct db *db, const char *statement, double *value, struct error *err)
{
    int64_t number = 0;
    int result = db_integer(db, db_statement(db, statement, err), &number, err);
    *value = (double)number;
    return result;
}

static int read_coverage(struct session *session, struct status *status, struct error *err)
{
    AUTO_TABLE table = {0};
    int result = query_run(session, "coverage", NULL, &table, err);
    status->value[STATUS_RECENT_JOBS] = 0;
    for (size_t row = 0; result == 0 && row < table_rows(&table); row++) {
        const char *population = table_text(&table, row, "population");
        if (strcmp(population, "all") == 0)
            status->value[STATUS_RECENT_JOBS] = table_number(&table, row, "jobs");
        if (strcmp(population, "profiled") == 0) {
            status->value[STATUS_JOB_COVERAGE] = table_number(&table, row, "job_share");
            status->value[STATUS_CORE_HOUR_COVERAGE] = table_number(&table, row, "core_hour_share");
        }
    }
    status->value[STATUS_SYNTHETIC] = session_facts(session).synthetic;
    return result;
}

int status_read(const struct config *config, bool with_usage, struct status *status,
                struct error *err)
{
    *status = (struct status){.recent_seconds = config_number(config, "status.recent")};
    for (int measure = 0; measure < STATUS_MEASURES; measure++)
        status->value[measure] = NAN;
    struct filter recent = {.from = (int64_t)fmax(1, clock_now() - status->recent_seconds)};
    struct session *session = session_open(config, &recent, err);
    if (!session)
        return -1;
    struct db *db = session_db(session);
    bool failed =
        read_ingest(config, db, status, err) < 0 || read_sync(db, status, err) < 0 ||
        read_number(db, "site/status/status.sql#size", &status->value[STATUS_DATABASE_BYTES], err) <
            0 ||
        read_number(db, "site/status/status.sql#capped", &status->value[STATUS_CAPPED], err) < 0 ||
        read_coverage(session, status, err) < 0;
    if (with_usage && !failed) {
        status->usage = g_string_new(NULL);
        failed = usage_render(status->usage, session, config, &recent, err) < 0;
    }
    session_close(session);
    check_limits(config, status);
    return failed ? -1 : 0;
}

void status_free(struct status *status)
{
    ingest_health_free(&status->ingest);
    for (size_t i = 0; i < status->problem_count; i++)
        free(status->problems[i]);
    free(status->problems);
    free(status->sync_source);
    if (status->usage)
        g_string_free(status->usage, TRUE);
}
