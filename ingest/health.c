#include "ingest/health.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "ingest/lock.h"
#include "ingest/quarantine.h"
#include "ingest/spool.h"

static void count_item(void *context, enum spool_item item, const char *name,
                       const struct stat *status)
{
    (void)name;
    struct ingest_health *health = context;
    health->settling += item == SPOOL_CLAIMED;
    health->newer_format += item == SPOOL_NEWER;
    if (item != SPOOL_WAITING)
        return;
    health->backlog++;
    /* This is when it came. The time of writing is the owner's to set, and a copy keeps it. */
    health->oldest_waiting = fmin(health->oldest_waiting, (double)status->st_ctime);
}

static void read_spools(const struct config *config, struct ingest_health *health)
{
    bool listed = true;
    bool claims_listed = true;
    for (const char *const *path = config_paths(config, "ingest.spool"); *path; path++) {
        struct error ignored;
        listed &= spool_list(*path, count_item, health, &ignored) == 0;
        claims_listed &= spool_list_claimed(*path, count_item, health, &ignored) == 0;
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

static void read_quarantine(const struct config *config, struct ingest_health *health)
{
    struct quarantine quarantine = quarantine_of(config);
    for (enum refusal refusal = 0; refusal < REFUSALS && health->quarantined >= 0; refusal++) {
        int64_t count = quarantine_count(&quarantine, refusal);
        health->quarantined = count < 0 ? -1 : health->quarantined + count;
        if (count > 0)
            *MEM_APPEND(health->reasons, health->reason_count) =
                (struct reason_count){mem_strdup(refusal_name(refusal)), count};
    }
    if (health->reasons)
        qsort(health->reasons, health->reason_count, sizeof *health->reasons, most_first);
    free(quarantine.path);
}

int ingest_health_read(const struct config *config, struct db *db, struct ingest_health *health,
                       struct error *err)
{
    *health = (struct ingest_health){.oldest_waiting = NAN, .newest_record = NAN};
    sqlite3_stmt *newest = db_statement(db, "ingest/ledger.sql#newest", err);
    int found = db_step(db, newest, err);
    if (found < 0)
        return -1;
    if (found)
        health->newest_record = db_column_number(newest, 0);
    sqlite3_reset(newest);
    health->daemon_running = lock_is_held(db->path);
    read_spools(config, health);
    read_quarantine(config, health);
    return 0;
}

void ingest_health_free(struct ingest_health *health)
{
    for (size_t i = 0; i < health->reason_count; i++)
        free(health->reasons[i].reason);
    free(health->reasons);
}
