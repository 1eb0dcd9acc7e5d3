/* One pass: scan the spools, read what waits, and load what is ready. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "ingest/backlog.h"
#include "ingest/ingest_state.h"

/* A file that is copied into a spool, and not renamed, gets this long to become whole. */
static const double FRESH_SECONDS = 0.25;
static const double DRAFT_SECONDS = 86400;
/* During a backlog the daemon scans again for other owners' files, but mostly reads. */
static const double LEAST_PASS_SECONDS = 2;
static const double READING_PER_SCANNING = 8;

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
    double age = pass->started - (double)status->st_mtime - (double)status->st_mtim.tv_nsec / 1e9;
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

/* While its owner has files unread, the rest of its run may be among them. */
static bool is_settled(void *context, const struct part *part)
{
    const struct pass *pass = context;
    double settle = pass->ingest->settle_seconds;
    return pass->scanned_all && !backlog_has_owner(pass->backlog, part->uid) &&
           (settle == 0 || pass->started - part->changed >= settle);
}

static int flush(struct pass *pass, struct error *err)
{
    return loader_flush(pass->ingest->intake.loader, (struct settling){is_settled, pass}, err);
}

/* Only with the right to write in it can a folder be moved to another. */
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
                                   : mem_printf("%s/%s", spool->path, file->name);
    if (!path) {
        path = mem_printf("%s/%s", spool->path, file->name);
        failed_to_claim(pass, path);
        free(path);
        return 0;
    }
    if (intake_file(intake, spool, path, err) < 0)
        return -1;
    backlog_charge(pass->backlog, (int64_t)intake->text.length);
    return loader_is_full(intake->loader) ? flush(pass, err) : 0;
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
    if (ingest->copies)
        copies_trim(ingest->copies);
    if (left < 0)
        ingest_close(ingest);
    if (left != 0 || !pass.troubled)
        return left;
    *err = pass.trouble;
    return -1;
}
