/* Takes the measures, and holds them against the site's limits. */
#include "reports/status/status.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "queries/query.h"

static const struct limit {
    enum measure measure;
    bool is_least;
    const char *setting; /* NULL for a limit of 0 */
    struct formatted (*format)(double value);
    const char *before, *after; /* the problem's words around the value */
} limits[] = {
    {STATUS_OLDEST_WAITING, false, "status.max_wait", format_seconds, "A record has waited for",
     ": see whether 'mpicensus ingest' runs and keeps up"},
    {STATUS_NEWER_FORMAT, false, NULL, format_count, "Records of a newer format wait,",
     " in all: upgrade mpicensus on this machine"},
    {STATUS_NEWEST_RECORD, false, "status.max_record_age", format_seconds, "No record has come for",
     ": see whether the collector is on, with 'mpicensus doctor'"},
    {STATUS_QUARANTINED, false, "status.max_quarantined", format_count, "The quarantine holds",
     " records: look at their reasons, and then remove them"},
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
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++) {
        double value = status->value[limit->measure];
        double bound = limit->setting ? config_number(config, limit->setting) : 0;
        if (limit->is_least ? value < bound : value > bound)
            add_problem(status, mem_printf("%s %s%s.", limit->before, limit->format(value).text,
                                           limit->after));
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

/* The default spool need not exist: the database may be loaded from elsewhere. */
static void check_spools(const struct config *config, struct status *status)
{
    for (const char *const *path = config_paths(config, "ingest.spool"); *path; path++) {
        if (access(*path, F_OK) == 0 || errno == EACCES)
            continue;
        status->missing_spool = *path;
        if (config_layer_of(config, "ingest.spool") != CONFIG_DEFAULT)
            add_problem(status,
                        mem_printf("The spool %s cannot be reached: %s.", *path, strerror(errno)));
    }
}

static int read_ingest(const struct config *config, struct db *db, struct status *status,
                       struct error *err)
{
    const struct ingest_health *ingest = &status->ingest;
    if (ingest_health_read(config, db, &status->ingest, err) < 0)
        return -1;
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
    sqlite3_stmt *row = db_statement(db, "reports/status/status.sql#last_sync", err);
    int found = db_step(db, row, err);
    if (found <= 0)
        return found;
    const char *failure = db_column_text(row, 2);
    status->sync_source = mem_strdup(db_column_text(row, 0));
    status->value[STATUS_LAST_SYNC] = age_of(db_column_number(row, 1));
    status->value[STATUS_SYNC_FAILED] = failure != NULL;
    if (failure)
        add_problem(status, mem_printf("The last job sync failed: %s.", failure));
    sqlite3_reset(row);
    return 0;
}

static int read_size(struct db *db, struct status *status, struct error *err)
{
    int64_t bytes = 0;
    int result =
        db_integer(db, db_statement(db, "reports/status/status.sql#size", err), &bytes, err);
    status->value[STATUS_DATABASE_BYTES] = (double)bytes;
    return result;
}

static int read_coverage(struct session *session, struct status *status, struct error *err)
{
    struct table table = {0};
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
    table_free(&table);
    return result;
}

int status_read(const struct config *config, struct status *status, struct error *err)
{
    *status = (struct status){.recent_seconds = config_number(config, "status.recent")};
    for (int measure = 0; measure < STATUS_MEASURES; measure++)
        status->value[measure] = NAN;
    struct filter recent = {.from = (int64_t)fmax(1, clock_now() - status->recent_seconds)};
    struct session *session = session_open(config, &recent, err);
    if (!session)
        return -1;
    struct db *db = session_db(session);
    bool failed = read_ingest(config, db, status, err) < 0 || read_sync(db, status, err) < 0 ||
                  read_size(db, status, err) < 0 || read_coverage(session, status, err) < 0;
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
}
