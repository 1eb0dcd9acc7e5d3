#include "collector/trace/trace_file.h"

#include "collector/common/debug.h"
#include "collector/common/direct.h"
#include "collector/common/system.h"
#include "collector/node/background.h"
#include "collector/record/catalogue.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#define PERIOD_NS (250 * MILLISECOND_NS)

enum { FILE_MODE = 0640, FOLDER_MODE = 0777 };

static const char names[] =
#define FUNCTION(name, ...) #name "\0"
#include "functions.def"
    ;

#define FIRST_EVENT ((off_t)(sizeof(struct trace_head) + sizeof names))

static struct {
    const struct node *node; /* NULL unless the rank is traced */
    const char *folder;
    uint64_t node_limit;
    struct trace_head head;
    int file;
    off_t end;
    int64_t due_ns;
} trace = {.file = -1};

bool trace_file_prepare(const struct node *node, const struct settings *settings,
                        const struct launch *launch, const struct trace_head *head)
{
    if (!ring_open(&node_self(node)->wakeups))
        return false;
    bool is_left_out = node->file < 0 && launch->local_ranks > 1;
    trace.node = node;
    trace.folder = settings->trace_folder;
    trace.node_limit = settings->trace_limit / (is_left_out ? (uint64_t)launch->local_ranks : 1);
    trace.head = *head;
    memcpy(trace.head.magic, TRACE_MAGIC, sizeof TRACE_MAGIC);
    trace.head.version = TRACE_VERSION;
    trace.head.names_bytes = sizeof names;
    snprintf(trace.head.host, sizeof trace.head.host, "%s", launch->host);
    return true;
}

void trace_file_set_start(void)
{
    trace.head.started = ticks_now();
}

/* Returns how many of the bytes were written, and sets errno if that is not all. */
static size_t write_at(off_t offset, const void *data, size_t bytes)
{
    size_t done = 0;
    while (done < bytes) {
        off_t at = offset + (off_t)done;
        size_t allowed = lesser(bytes - done, excess(file_size_limit(), (uint64_t)at));
        errno = EFBIG;
        ssize_t written =
            allowed ? DIRECT_SIZE(pwrite64, trace.file, (const char *)data + done, allowed, at) : 0;
        if (written <= 0 && errno != EINTR)
            break;
        done += written > 0 ? (size_t)written : 0;
    }
    return done;
}

static void stop(enum trace_stop reason)
{
    trace.head.error = errno;
    debug(reason == TRACE_AT_LIMIT ? "the trace stops at its limit" : "the trace stops: %m");
    ring_stop(reason);
}

static void append(const void *data, size_t bytes)
{
    uint64_t before = atomic_fetch_add(&trace.node->header->traced_bytes, bytes);
    size_t allowed = lesser(bytes, excess(trace.node_limit, before));
    size_t written = write_at(trace.end, data, allowed);
    trace.end += (off_t)written;
    if (written < bytes)
        stop(written < allowed ? TRACE_WRITE_FAILED : TRACE_AT_LIMIT);
}

static void make_folders(const char *folder)
{
    char path[PATH_MAX];
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(path, sizeof path, "%.*s", (int)(end - folder), folder);
        DIRECT_CALL(mkdirat, AT_FDCWD, path, FOLDER_MODE);
    }
}

void trace_file_open(void)
{
    if (!trace.node)
        return;
    char path[PATH_MAX];
    if (access(trace.folder, F_OK) != 0)
        make_folders(trace.folder);
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/%s.%d" TRACE_SUFFIX, trace.folder, trace.node->header->id,
                 trace.head.rank) < PATH_MAX)
        trace.file = descriptor_lift(DIRECT_CALL(
            openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE));
    trace.end = FIRST_EVENT;
    trace.node->header->traced_bytes += (uint64_t)trace.end;
    if (trace.file >= 0 && write_at(sizeof trace.head, names, sizeof names) == sizeof names)
        return;
    stop(TRACE_WRITE_FAILED);
    futex_increment(&ring.taken);
    if (trace.file >= 0) {
        DIRECT_CALL(close, trace.file);
        unlink(path);
    }
    trace.file = -1;
}

/* A file that has lost events must get no later ones. */
static void write_events(void)
{
    static bool has_lost_events;
    uint32_t added = ring.added;
    for (uint32_t taken = ring.taken; (int32_t)(added - taken) > 0;) {
        uint32_t first = taken % RING_EVENTS;
        uint32_t count = (uint32_t)lesser(added - taken, RING_EVENTS - first);
        off_t wanted_end = trace.end + (off_t)(count * sizeof *ring.events);
        if (!has_lost_events)
            append(&ring.events[first], count * sizeof *ring.events);
        has_lost_events = trace.end != wanted_end;
        futex_set(&ring.taken, taken += count);
    }
}

/* Most polls read no clock, and those of a rank that yields its CPU may take long. */
static uint64_t last_poll_of(const struct thread *thread, uint64_t now)
{
    return thread->frame && thread->trace.polls ? now : thread->trace.last_poll;
}

/* Call before the events are written, so that the file has all that the head speaks of. */
static void update_head(void)
{
    const struct member *self = node_self(trace.node);
    const struct rank_stats *stats = trace.node->stats;
    struct trace_head *head = &trace.head;
    struct moment now = moment_now();
    struct rate rate = rate_between(trace.node->header->epoch, now);
    head->state = (uint32_t)excess((uint64_t)self->state, MEMBER_RUNNING);
    head->ended = self->ended;
    head->written = now.ticks;
    head->rate_ticks = rate.ticks;
    head->rate_ns = rate.ns;
    for (unsigned i = 0; i < stats->head.thread_count; i++)
        head->last_poll += excess(last_poll_of(&stats->threads[i], now.ticks), head->last_poll);
}

void trace_file_update(bool is_urgent)
{
    if (trace.file < 0)
        return;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    bool is_due = is_urgent || now >= trace.due_ns;
    if (is_due)
        update_head();
    if (atomic_exchange(&ring.wants_writer, false) || is_due)
        write_events();
    if (is_due || trace.head.stop != ring.stop) {
        trace.head.stop = ring.stop;
        trace.head.events = (uint64_t)(trace.end - FIRST_EVENT) / sizeof *ring.events;
        write_at(0, &trace.head, sizeof trace.head);
        trace.due_ns = trace.head.stop || trace.head.ended ? NEVER : now + PERIOD_NS;
    }
}

int64_t trace_file_due_ns(void)
{
    return trace.file < 0 ? NEVER : trace.due_ns;
}

void trace_file_close(void)
{
    trace_file_update(true);
    if (trace.file >= 0)
        DIRECT_CALL(close, trace.file);
    trace.file = -1;
    ring_stop(TRACE_WRITE_FAILED); /* nobody may wait for this writer again */
}
