#include "ingest/daemon/health.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "ingest/lock.h"
#include "ingest/spool/quarantine.h"
#include "ingest/spool/spool.h"

struct survey {
    struct ingest_health *health;
    double since;
    uid_t service;                 /* the account that owns the database */
    struct map newer, quarantined; /* from an owner to the int64_t count of recent files */
};

static void count_owner(void *counts, uid_t owner)
{
    ++*(int64_t *)map_add(counts, &owner, sizeof owner, NULL);
}

/* Frees the map. */
static int64_t sum_without_largest(const struct survey *survey, struct map *counts)
{
    int64_t sum = 0, largest = 0;
    for (size_t i = 0; i < counts->count; i++) {
        uid_t owner = *(const uid_t *)map_key_at(counts, i);
        int64_t count = *(int64_t *)map_value_at(counts, i);
        sum += count;
        if (owner != 0 && owner != survey->service)
            largest = MAX(largest, count);
    }
    map_free(counts);
    return sum - largest;
}

/* What is not a plain file is no record, and a user can make a folder that cannot be moved. */
static void count_item(void *context, enum spool_item item, const char *name,
                       const struct stat *status)
{
    (void)name;
    struct survey *survey = context;
    struct ingest_health *health = survey->health;
    if (!S_ISREG(status->st_mode))
        return;
    health->settling += item == SPOOL_CLAIMED;
    health->newer_format += item == SPOOL_NEWER;
    if (item == SPOOL_NEWER && (double)status->st_ctime > survey->since)
        count_owner(&survey->newer, status->st_uid);
    if (item != SPOOL_WAITING)
        return;
    health->backlog++;
    /* The ctime tells when the file arrived. The owner can set the mtime, and a copy may keep
     * it. */
    health->oldest_waiting = fmin(health->oldest_waiting, (double)status->st_ctime);
}

static void read_spools(const struct config *config, struct survey *survey)
{
    struct ingest_health *health = survey->health;
    bool listed = true;
    bool claims_listed = true;
    for (const char *const *path = config_paths(config, "ingest.spool"); *path; path++) {
        struct error ignored;
        listed &= spool_list(*path, count_item, survey, &ignored) == 0;
        claims_listed &= spool_list_claimed(*path, count_item, survey, &ignored) == 0;
    }
    if (!listed)
        health->backlog = health->newer_format = -1;
    if (!listed || !claims_listed)
        health->settling = -1;
}

static int most_first(const void *left, const void *right)
{
    const struct reason_count *a = left;
    const struct reason_count *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->reason, b->reason);
}

static void read_quarantine(const struct config *config, struct survey *survey)
{
    struct ingest_health *health = survey->health;
    struct quarantine quarantine = quarantine_of(config);
    for (enum refusal refusal = 0; refusal < REFUSALS && health->quarantined >= 0; refusal++) {
        int64_t count = quarantine_count(&quarantine, refusal, survey->since, count_owner,
                                         &survey->quarantined);
        health->quarantined = count < 0 ? -1 : health->quarantined + count;
        if (count > 0)
            *MEM_APPEND(health->reasons, health->reason_count) =
                (struct reason_count){g_strdup(refusal_name(refusal)), count};
    }
    if (health->reasons)
        qsort(health->reasons, health->reason_count, sizeof *health->reasons, most_first);
    free(quarantine.path);
}

int ingest_health_read(const struct config *config, struct db *db, struct ingest_health *health,
                       struct error *err)
{
    *health = (struct ingest_health){.oldest_waiting = NAN, .newest_record = NAN};
    sqlite3_stmt *newest = db_statement(db, "ingest/load/run_index.sql#newest", err);
    int found = db_step(db, newest, err);
    if (found < 0)
        return -1;
    if (found)
        health->newest_record = db_column_number(newest, 0);
    sqlite3_reset(newest);
    health->daemon_running = lock_is_held(db->path);
    health->failure = lock_failure(db->path);
    struct stat file;
    struct survey survey = {health, clock_now() - config_number(config, "status.recent"),
                            stat(db->path, &file) == 0 ? file.st_uid : 0, MAP_OF(int64_t),
                            MAP_OF(int64_t)};
    read_spools(config, &survey);
    read_quarantine(config, &survey);
    health->recent_newer_format = sum_without_largest(&survey, &survey.newer);
    health->recent_quarantined = sum_without_largest(&survey, &survey.quarantined);
    return 0;
}

void ingest_health_free(struct ingest_health *health)
{
    for (size_t i = 0; i < health->reason_count; i++)
        free(health->reasons[i].reason);
    free(health->reasons);
    free(health->failure);
}
