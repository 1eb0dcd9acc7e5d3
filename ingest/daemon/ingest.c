#include "ingest/daemon/ingest.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "ingest/daemon/held_runs.h"
#include "ingest/daemon/intake.h"
#include "ingest/lock.h"
#include "ingest/ownership.h"
#include "ingest/schedulers/load.h"
#include "ingest/spool/backlog.h"

enum { BUSY_STEP_MS = 20, BUSY_STEPS = 3000, DB_MODE = 0644 };

/* A file that is copied into a spool, and not renamed, gets this long to become whole. */
static const double FRESH_SECONDS = 0.25;
static const double DRAFT_SECONDS = 86400;
/* During a backlog the daemon scans again for other owners' files, but mostly reads. */
static const double LEAST_PASS_SECONDS = 2;
static const double READING_PER_SCANNING = 8;

struct source {
    char *path;
    struct spool *spool; /* NULL while it cannot be used */
    bool recovered;      /* the loader has what an earlier ingest claimed */
};

struct ingest {
    char *db_path, *cluster;
    double settle_seconds, max_core_hours;
    struct source *sources;
    size_t source_count;
    struct apps *apps;
    struct quarantine quarantine;
    struct loader loader; /* its index and its cache are NULL while ingest is closed */
    struct intake intake;
    struct unloaded *unloaded;
    const volatile sig_atomic_t *stop;
    int lock;
    int64_t newer_said;
};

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
    MEM_APPEND(ingest->sources, ingest->source_count)->path = g_strdup(path);
    return 0;
}

struct ingest *ingest_new(const struct config *config, struct error *err)
{
    struct ingest *ingest = g_malloc0(sizeof *ingest);
    ingest->lock = -1;
    ingest->db_path = g_strdup(config_text(config, "site.db"));
    ingest->cluster = g_strdup(config_text(config, "ingest.cluster"));
    ingest->settle_seconds = config_number(config, "ingest.settle");
    ingest->max_core_hours = config_number(config, "ingest.max_core_hours");
    ingest->quarantine = quarantine_of(config);
    ingest->loader.to = (struct load_targets){.archive = archive_new(config),
                                              .quarantine = &ingest->quarantine,
                                              .copies = copies_new(config)};
    ingest->unloaded = unloaded_new(config, ingest->loader.to.archive, ingest->loader.to.copies);
    ingest->intake = (struct intake){.loader = &ingest->loader,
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

/* Closes the database and drops all held parts. ingest_open() starts again. */
static void ingest_close(struct ingest *ingest)
{
    loader_clear(&ingest->loader);
    part_cache_free(g_steal_pointer(&ingest->loader.to.cache));
    run_index_close(g_steal_pointer(&ingest->loader.to.index));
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
    unloaded_free(ingest->unloaded);
    archive_free(ingest->loader.to.archive);
    copies_free(ingest->loader.to.copies);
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

static int open_database(struct ingest *ingest, struct error *err)
{
    struct load_targets *to = &ingest->loader.to;
    if (to->index)
        return 0;
    if (ingest->lock < 0 && (ingest->lock = lock_take(ingest->db_path, err)) < 0)
        return -1;
    bool is_new = owned_file(ingest->db_path, DB_MODE);
    if (!(to->index = run_index_open(ingest->db_path, ingest->apps, err)))
        return -1;
    to->index->max_core_hours = ingest->max_core_hours;
    sqlite3_busy_handler(to->index->store->db->handle, wait_while_busy, ingest);
    if ((is_new && jobs_rebuild(to->index->store, to->archive, err) < 0) ||
        run_index_catch_up(to->index, to->archive, err) < 0) {
        ingest_close(ingest);
        return -1;
    }
    g_autofree char *folder = g_path_get_dirname(ingest->db_path);
    to->cache = part_cache_new(folder);
    return 0;
}

/* Leaves word for `mpicensus status`. A signal is no failure. */
static void note_outcome(const struct ingest *ingest, int result, const struct error *err)
{
    if (ingest->lock >= 0 && !*ingest->stop)
        lock_set_failure(ingest->lock, result < 0 ? err->text : NULL);
}

int ingest_open(struct ingest *ingest, const volatile sig_atomic_t *stop, struct error *err)
{
    ingest->stop = stop;
    int result = open_database(ingest, err);
    if (result < 0)
        note_outcome(ingest, result, err);
    return result;
}

struct pass {
    struct ingest *ingest;
    enum pass_kind kind;
    double started; /* UTC epoch seconds */
    struct backlog *backlog;
    uint16_t source; /* the one being scanned */
    int64_t newer;
    bool scanned_all, troubled;
    struct error trouble; /* with a spool; it does not stop the pass */
};

static void found(void *context, enum spool_item item, const char *name, const struct stat *status)
{
    struct pass *pass = context;
    double age = pass->started - clock_seconds(status->st_mtim);
    if (item == SPOOL_NEWER) {
        pass->newer++;
    } else if (item == SPOOL_DRAFT) {
        if (pass->started - (double)status->st_ctime > DRAFT_SECONDS)
            unlinkat(pass->ingest->sources[pass->source].spool->fd, name, 0);
    } else if (item == SPOOL_CLAIMED || pass->kind == PASS_ONCE || fabs(age) > FRESH_SECONDS) {
        backlog_add(pass->backlog, pass->source, name, status);
    }
}

static void scan(struct pass *pass, bool claimed)
{
    for (pass->source = 0; pass->source < pass->ingest->source_count; pass->source++) {
        struct source *source = &pass->ingest->sources[pass->source];
        if (!source->spool || (claimed && source->recovered))
            continue;
        int result = claimed ? spool_list_claimed(source->path, found, pass, &pass->trouble)
                             : spool_list(source->path, found, pass, &pass->trouble);
        pass->troubled |= result < 0;
        source->recovered |= claimed && result == 0;
    }
    pass->scanned_all = !claimed;
}

/* While a part's owner has files unread, the rest of its run may be among them. */
static int flush(struct pass *pass, struct error *err)
{
    struct loader *loader = &pass->ingest->loader;
    double settle = pass->ingest->settle_seconds;
    for (size_t i = 0; i < loader->held.count; i++) {
        struct part *part = loader->held.at[i];
        part->settled = pass->scanned_all && !backlog_has_owner(pass->backlog, part->uid) &&
                        (settle == 0 || pass->started - part->changed >= settle);
    }
    return loader_flush(loader, err);
}

/* A user's folder may be impossible to claim: moving a folder needs write permission on it. */
static void failed_to_claim(struct pass *pass, const char *path)
{
    int cause = errno;
    struct stat status;
    if (cause == ENOENT)
        return;
    if (cause == EACCES && lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        quarantine_put(&pass->ingest->quarantine, path, REFUSED_NOT_A_FILE, "it is a folder");
        return;
    }
    pass->troubled = true;
    error_set(&pass->trouble, "cannot claim %s: %s%s", path, strerror(cause),
              cause == EPERM || cause == EACCES ? "; run ingest as the spool's owner" : "");
}

static int take(struct pass *pass, const struct waiting_file *file, struct error *err)
{
    struct intake *intake = &pass->ingest->intake;
    struct spool *spool = pass->ingest->sources[file->spool].spool;
    char *path = pass->scanned_all ? spool_claim(spool, file->name)
                                   : g_strdup_printf("%s/%s", spool->path, file->name);
    if (!path) {
        path = g_strdup_printf("%s/%s", spool->path, file->name);
        failed_to_claim(pass, path);
        free(path);
        return 0;
    }
    if (intake_file(intake, spool, path, err) < 0)
        return -1;
    backlog_charge(pass->backlog, (int64_t)intake->text->len);
    return part_cache_is_full(intake->loader->to.cache) ? flush(pass, err) : 0;
}

/* Returns 1 if it has left some. */
static int read_backlog(struct pass *pass, double deadline, struct error *err)
{
    struct progress progress = progress_start("Loading records", backlog_count(pass->backlog));
    const struct waiting_file *file;
    int result = 0;
    for (int64_t done = 0; result == 0 && (file = backlog_take(pass->backlog)); done++) {
        result = take(pass, file, err);
        progress_update(&progress, done);
        if (result == 0 && (*pass->ingest->stop || clock_elapsed() > deadline))
            result = 1;
    }
    progress_end(&progress);
    return result;
}

/* What an earlier ingest claimed and did not load is not in the spool's scan. */
static int recover(struct pass *pass, struct error *err)
{
    pass->backlog = backlog_new();
    scan(pass, true);
    int result = read_backlog(pass, INFINITY, err);
    backlog_free(pass->backlog);
    return result;
}

static int load(struct pass *pass, struct error *err)
{
    double before = clock_elapsed();
    pass->started = clock_now();
    pass->backlog = backlog_new();
    scan(pass, false);
    double now = clock_elapsed();
    double seconds = fmax(LEAST_PASS_SECONDS, READING_PER_SCANNING * (now - before));
    int left = read_backlog(pass, pass->kind == PASS_DAEMON ? now + seconds : INFINITY, err);
    if (left >= 0 && flush(pass, err) < 0)
        left = -1;
    struct loader *loader = &pass->ingest->loader;
    if (left >= 0)
        held_runs_copy(pass->ingest->unloaded, loader->to.index, loader->held);
    if (left == 0 && !pass->troubled)
        left = !backlog_has_all(pass->backlog);
    backlog_free(pass->backlog);
    return left;
}

static void mention_newer(struct pass *pass)
{
    struct ingest *ingest = pass->ingest;
    int64_t newer = pass->newer + ingest->intake.newer;
    if (newer > ingest->newer_said)
        notice("%s %s in the spool in a newer format than version %d: upgrade mpicensus to load %s",
               format_count((double)newer).text, newer == 1 ? "record waits" : "records wait",
               RECORD_VERSION, newer == 1 ? "it" : "them");
    ingest->newer_said = newer;
    ingest->intake.newer = 0;
}

int ingest_pass(struct ingest *ingest, enum pass_kind kind, struct error *err)
{
    struct pass pass = {.ingest = ingest, .kind = kind};
    pass.troubled = ingest_open_spools(ingest, &pass.trouble) < 0;
    int left = recover(&pass, err);
    if (left == 0)
        left = load(&pass, err);
    else if (left > 0)
        ingest_close(ingest); /* the rest of what is claimed must be found again */
    intake_end(&ingest->intake);
    mention_newer(&pass);
    if (ingest->loader.to.copies)
        copies_trim(ingest->loader.to.copies);
    note_outcome(ingest, left, err);
    if (left < 0)
        ingest_close(ingest);
    if (left != 0 || !pass.troubled)
        return left;
    *err = pass.trouble;
    return -1;
}

static void add_count(GString *out, const char *before, int64_t count, const char *one,
                      const char *many)
{
    g_string_append_printf(out, "%s%s %s", before, format_count((double)count).text,
                           count == 1 ? one : many);
}

bool ingest_summary(struct ingest *ingest, GString *out)
{
    const struct load_counts *counts = &ingest->loader.to.counts;
    size_t held = ingest->loader.held.count;
    add_count(out, "Read ", ingest->intake.records, "record", "records");
    add_count(out, " and loaded ", counts->runs, "run", "runs");
    if (counts->partial)
        g_string_append_printf(out, " (%s partial)", format_count((double)counts->partial).text);
    if (counts->notes)
        add_count(out, " and ", counts->notes, "note", "notes");
    if (counts->duplicates)
        add_count(out, "; ", counts->duplicates, "was not new", "were not new");
    if (counts->forgotten)
        add_count(out, "; ", counts->forgotten, "was of forgotten data", "were of forgotten data");
    if (held)
        add_count(out, "; ", (int64_t)held, "waits for the rest of its run",
                  "wait for the rest of their runs");
    if (ingest->quarantine.count)
        add_count(out, "; ", ingest->quarantine.count, "bad file went to quarantine",
                  "bad files went to quarantine");
    g_string_append_c(out, '.');
    bool active = counts->runs || counts->notes || counts->forgotten || ingest->quarantine.count;
    ingest->loader.to.counts = (struct load_counts){0};
    ingest->intake.records = ingest->quarantine.count = 0;
    ingest->quarantine.said = 0;
    return active;
}
