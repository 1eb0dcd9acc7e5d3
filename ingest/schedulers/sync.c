#include "ingest/schedulers/sync.h"

#include <math.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "ingest/schedulers/source.h"

/* Slurm has no paging, so the length of a period follows the size of the last reply. */
enum { SHORT_PERIOD = 3600, FEW_RECORDS = 1000, MANY_RECORDS = 4000 };
/* The last period reaches a little into the future, in case Slurm's clock is ahead. */
enum { CLOCK_MARGIN = 60, LONGEST_WAIT = 300, CHECK_SECONDS = 15 };

struct sync {
    const struct config *config;
    struct job_source source;
    struct job_loader *loader;
    char *key; /* in the table job_sync */
    int64_t now, bad_rows;
    bool met_job_without_user;
};

static int fetch_with_retries(struct sync *sync, struct request *request, struct error *err)
{
    double wait = config_number(sync->config, "jobs.retry_wait");
    for (int64_t retries = config_integer(sync->config, "jobs.retries");; retries--) {
        request->may_retry = false;
        if (sync->source.fetch(&sync->source, request, err) == 0)
            return 0;
        if (!request->may_retry || retries <= 0)
            return -1;
        notice("%s; trying again in %s", err->text, format_seconds(wait).text);
        g_usleep((gulong)(wait * G_USEC_PER_SEC));
        wait = fmin(2 * wait, LONGEST_WAIT);
    }
}

static int find_start(const struct sync *sync, int64_t *from, struct error *err)
{
    struct db *db = sync->loader->store->db;
    int64_t last = sync->now;
    int found = db_integer(
        db, db_query(db, err, "ingest/schedulers/sync.sql#synced_to", "s", sync->key), &last, err);
    double back = config_number(sync->config, found ? "jobs.overlap" : "jobs.backfill");
    *from = (int64_t)fmax(1, fmin((double)last, (double)sync->now) - back);
    return found < 0 ? -1 : 0;
}

static int64_t next_length(const struct sync *sync, int64_t length, int64_t records)
{
    double wanted = (double)length * (records < FEW_RECORDS ? 2 : records > MANY_RECORDS ? 0.5 : 1);
    double longest = fmax(1, config_number(sync->config, "jobs.window"));
    return (int64_t)fmin(fmax(wanted, SHORT_PERIOD), longest);
}

static int fetch_periods(struct sync *sync, int64_t from, struct error *err)
{
    struct db *db = sync->loader->store->db;
    int64_t length = next_length(sync, 0, 0);
    for (bool is_last = false; !is_last;) {
        is_last = from + length >= sync->now;
        int64_t to = is_last ? sync->now : from + length;
        struct request request = {
            .from = from, .to = to + (is_last ? CLOCK_MARGIN : 0), .loader = sync->loader};
        if (fetch_with_retries(sync, &request, err) < 0)
            return -1;
        sqlite3_stmt *advance = db_query(db, err, "ingest/schedulers/sync.sql#advance", "slll",
                                         sync->key, from, to, sync->now);
        if (db_finish(db, advance, err) < 0)
            return -1;
        sync->met_job_without_user |= request.without_user > 0;
        sync->bad_rows += request.bad_rows;
        length = next_length(sync, length, request.records);
        from = to;
    }
    return 0;
}

/* For `mpicensus status`. `failure` is NULL after a success. */
static int note_outcome(const struct sync *sync, const char *failure, struct error *err)
{
    struct db *db = sync->loader->store->db;
    return db_finish(db,
                     db_query(db, err, "ingest/schedulers/sync.sql#finish", "sls", sync->key,
                              sync->now, failure),
                     err);
}

static void report(const struct sync *sync, int64_t from)
{
    g_autofree char *summary = loader_summary(sync->loader);
    printf("%s", sync->key);
    if (sync->source.api_version)
        printf(" (v0.0.%d)", sync->source.api_version);
    printf(" since %s: %s\n", format_time(from).text, summary);
    if (sync->met_job_without_user)
        notice("Slurm named no user for some jobs, so nothing keeps another user's run from "
               "joining them: give each user an association with sacctmgr, or sync with sacct");
}

static int run_sync(struct sync *sync, int64_t from, struct error *err)
{
    if (from > sync->now)
        return error_usage(err, "--from: %s is in the future", format_time(from).text);
    if (from == JOB_UNKNOWN && find_start(sync, &from, err) < 0)
        return -1;
    if (fetch_periods(sync, from, err) < 0) {
        struct error ignored;
        if (!sync->loader->failed)
            note_outcome(sync, err->text, &ignored);
        return -1;
    }
    report(sync, from);
    return note_outcome(sync, NULL, err) < 0 ? -1 : sync->bad_rows > 0;
}

static struct job_source configured_source(const struct config *config)
{
    const char *url = config_text(config, "jobs.url");
    return (struct job_source){.config = config,
                               .name = url ? url : "sacct",
                               .fetch = url ? rest_fetch : sacct_fetch,
                               .timeout_seconds = config_number(config, "jobs.timeout")};
}

int jobs_sync(const struct config *config, int64_t from, struct error *err)
{
    const char *clusters = config_text(config, "jobs.clusters");
    struct sync sync = {.config = config,
                        .source = configured_source(config),
                        .loader = loader_open(config, DB_CREATE, err),
                        .now = (int64_t)clock_now()};
    if (!sync.loader)
        return -1;
    sync.key = clusters ? g_strdup_printf("%s for %s", sync.source.name, clusters)
                        : g_strdup(sync.source.name);
    int result = run_sync(&sync, from, err);
    free(sync.key);
    loader_close(sync.loader);
    return result;
}

int jobs_check_source(const struct config *config, GString *found, struct error *err)
{
    struct job_source source = configured_source(config);
    int64_t now = (int64_t)clock_now();
    struct request request = {.from = now - CLOCK_MARGIN, .to = now};
    source.timeout_seconds = fmin(source.timeout_seconds, CHECK_SECONDS);
    if (source.fetch(&source, &request, err) < 0)
        return -1;
    if (source.api_version)
        g_string_append_printf(found, "slurmrestd v0.0.%d answers", source.api_version);
    else
        g_string_append(found, "sacct answers");
    return 0;
}
