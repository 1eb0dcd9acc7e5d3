/* Setting ingest up, and taking it down. */
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "base/format.h"
#include "base/memory.h"
#include "ingest/ingest_state.h"
#include "ingest/jobs/load.h"
#include "ingest/lock.h"
#include "ingest/ownership.h"

enum { BUSY_STEP_MS = 20, BUSY_STEPS = 3000, DB_MODE = 0644 };

static int add_source(struct ingest *ingest, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_errno(err, "cannot read the spool %s", path);
    if (!S_ISDIR(status.st_mode))
        return error_set(err, "the spool %s is not a folder", path);
    for (size_t i = 0; i < ingest->source_count; i++) {
        struct stat other;
        if (stat(ingest->sources[i].path, &other) == 0 && other.st_dev == status.st_dev &&
            other.st_ino == status.st_ino)
            return 0;
    }
    MEM_APPEND(ingest->sources, ingest->source_count)->path = mem_strdup(path);
    return 0;
}

struct ingest *ingest_new(const struct config *config, struct error *err)
{
    struct ingest *ingest = mem_alloc(1, sizeof *ingest);
    ingest->lock = -1;
    ingest->db_path = mem_strdup(config_text(config, "site.db"));
    ingest->cluster = mem_strdup(config_text(config, "ingest.cluster"));
    ingest->settle_seconds = config_number(config, "ingest.settle");
    ingest->archive = archive_new(config);
    ingest->quarantine = quarantine_of(config);
    ingest->copies = copies_new(config);
    ingest->intake = (struct intake){.quarantine = &ingest->quarantine,
                                     .cluster = ingest->cluster,
                                     .trust_user = config_bool(config, "ingest.trust_user"),
                                     .users = MAP_OF(char *)};
    int result = 0;
    for (const char *const *path = config_paths(config, "ingest.spool"); *path && !result; path++)
        result = add_source(ingest, *path, err);
    if (result == 0 && (ingest->apps = apps_load(config, err)))
        return ingest;
    ingest_free(ingest);
    return NULL;
}

void ingest_close(struct ingest *ingest)
{
    loader_free(ingest->intake.loader);
    stash_free(ingest->intake.stash);
    ledger_close(ingest->ledger);
    ingest->intake.loader = NULL;
    ingest->intake.stash = NULL;
    ingest->ledger = NULL;
    for (size_t i = 0; i < ingest->source_count; i++)
        ingest->sources[i].recovered = false;
}

void ingest_free(struct ingest *ingest)
{
    if (!ingest)
        return;
    ingest_close(ingest);
    intake_end(&ingest->intake);
    for (size_t i = 0; i < ingest->source_count; i++) {
        spool_close(ingest->sources[i].spool);
        free(ingest->sources[i].path);
    }
    free(ingest->sources);
    apps_free(ingest->apps);
    archive_free(ingest->archive);
    copies_free(ingest->copies);
    if (ingest->lock >= 0)
        close(ingest->lock);
    free(ingest->quarantine.path);
    free(ingest->cluster);
    free(ingest->db_path);
    free(ingest);
}

int ingest_open_spools(struct ingest *ingest, struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < ingest->source_count; i++) {
        struct source *source = &ingest->sources[i];
        if (source->spool && spool_is_intact(source->spool))
            continue;
        spool_close(source->spool);
        if (!(source->spool = spool_open(source->path, err)))
            result = -1;
    }
    return result;
}

/* Waits for another writer as SQLite would, but gives way to a signal. */
static int wait_while_busy(void *context, int attempts)
{
    const struct ingest *ingest = context;
    if (*ingest->stop || attempts >= BUSY_STEPS)
        return 0;
    sqlite3_sleep(BUSY_STEP_MS);
    return 1;
}

/* The archive is ahead after a kill between the two commits, or a restore from a backup. */
static int catch_up(struct ingest *ingest, struct error *err)
{
    int64_t loaded_to;
    int64_t end;
    int64_t logs;
    const char *archive = archive_path(ingest->archive);
    if (ledger_archived_to(ingest->ledger, &loaded_to, err) < 0 ||
        archive_end(ingest->archive, ARCHIVE_RUNS, &end, err) < 0)
        return -1;
    if (end < loaded_to)
        notice("%s lacks logs of runs that the database has: a rebuild would lose them", archive);
    if (end <= loaded_to)
        return 0;
    if (ledger_replay(ingest->ledger, ingest->archive, loaded_to, &logs, err) < 0)
        return error_context(err, "cannot catch up with the archive");
    notice("loaded from %s the logs that the database lacked: %s", archive,
           format_count((double)logs).text);
    return 0;
}

static void start_loader(struct ingest *ingest)
{
    char *db_path = mem_strdup(ingest->db_path);
    ingest->intake.stash = stash_new(dirname(db_path));
    free(db_path);
    ingest->intake.loader = loader_new((struct loader_places){.ledger = ingest->ledger,
                                                              .archive = ingest->archive,
                                                              .stash = ingest->intake.stash,
                                                              .quarantine = &ingest->quarantine,
                                                              .copies = ingest->copies,
                                                              .counts = &ingest->counts});
}

int ingest_open(struct ingest *ingest, const volatile sig_atomic_t *stop, struct error *err)
{
    ingest->stop = stop;
    if (ingest->ledger)
        return 0;
    if (ingest->lock < 0 && (ingest->lock = lock_take(ingest->db_path, err)) < 0)
        return -1;
    bool is_new = owned_file(ingest->db_path, DB_MODE);
    if (!(ingest->ledger = ledger_open(ingest->db_path, ingest->apps, err)))
        return -1;
    sqlite3_busy_handler(ingest->ledger->store->db->handle, wait_while_busy, ingest);
    if ((is_new && jobs_rebuild(ingest->ledger->store, ingest->archive, err) < 0) ||
        catch_up(ingest, err) < 0) {
        ingest_close(ingest);
        return -1;
    }
    start_loader(ingest);
    return 0;
}

static void add_count(struct text *out, const char *before, int64_t count, const char *one,
                      const char *many)
{
    text_printf(out, "%s%s %s", before, format_count((double)count).text, count == 1 ? one : many);
}

bool ingest_summary(struct ingest *ingest, struct text *out)
{
    const struct load_counts *counts = &ingest->counts;
    size_t held = ingest->intake.loader ? loader_held(ingest->intake.loader) : 0;
    add_count(out, "Read ", ingest->intake.records, "record", "records");
    add_count(out, " and loaded ", counts->runs, "run", "runs");
    if (counts->partial)
        text_printf(out, " (%s partial)", format_count((double)counts->partial).text);
    if (counts->notes)
        add_count(out, " and ", counts->notes, "note", "notes");
    if (counts->duplicates)
        add_count(out, "; ", counts->duplicates, "was not new", "were not new");
    if (held)
        add_count(out, "; ", (int64_t)held, "waits for the rest of its run",
                  "wait for the rest of their runs");
    if (ingest->quarantine.count)
        add_count(out, "; ", ingest->quarantine.count, "bad file went to quarantine",
                  "bad files went to quarantine");
    text_add_char(out, '.');
    bool active = counts->runs || counts->notes || ingest->quarantine.count;
    ingest->counts = (struct load_counts){0};
    ingest->intake.records = ingest->quarantine.count = 0;
    ingest->quarantine.said = 0;
    return active;
}
