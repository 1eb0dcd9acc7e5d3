#include "collector/core/meter.h"

#include "collector/core/cpus.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A frame further away than this may be on another stack, which may be gone. */
enum { NEARBY_STACK_BYTES = 1 << 20 };

struct meter meter;
_Thread_local struct thread *this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static struct thread *retired;
static unsigned living_threads;
static bool first_thread_has_ended;
static void (*report_last_thread)(bool);

static bool is_first_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

static void thread_retire(void *ending)
{
    struct thread *self = ending;
    if (!meter.ledger)
        return;
    this_thread = NULL;
    self->frame = NULL;
    self->polls = (struct polls){0};
    self->tally.flight.started = 0;
    self->tally.lived += excess(ticks_now(), self->tally.born);
    self->tally.born = 0;

    pthread_mutex_lock(&lock);
    self->next_retired = retired;
    retired = self;
    first_thread_has_ended |= is_first_thread();
    bool was_last = --living_threads == 0, first_has_ended = first_thread_has_ended;
    pthread_mutex_unlock(&lock);
    if (was_last)
        report_last_thread(first_has_ended);
}

bool meter_start(struct ledger *ledger, uint64_t origin, void (*after_last_thread)(bool))
{
    if (pthread_key_create(&thread_key, thread_retire) != 0)
        return false;
    report_last_thread = after_last_thread;
    meter.origin = origin;
    meter.ledger = ledger;
    return true;
}

void meter_disown(void)
{
    meter.ledger = NULL;
    this_thread = NULL;
}

void meter_pause(bool paused)
{
    struct ledger_head *head = &meter.ledger->head;
    pthread_mutex_lock(&lock);
    uint64_t gate = meter.gate, now = ticks_now();
    if (paused && !(gate & GATE_MUTED)) {
        head->was_paused = true;
        head->paused_since = now;
        meter.gate = head->gate = gate | GATE_PAUSED;
    } else if (!paused && (gate & GATE_MUTED) == GATE_PAUSED) {
        uint64_t length = excess(now, head->paused_since);
        meter.gate = head->gate = gate - GATE_PAUSED + (length << GATE_BITS);
        timeline_add(&head->pauses, excess(head->paused_since, meter.origin),
                     excess(now, meter.origin), length);
    }
    pthread_mutex_unlock(&lock);
}

void meter_stop(bool stopped)
{
    pthread_mutex_lock(&lock);
    meter.gate = (meter.gate & ~(uint64_t)GATE_STOPPED) | (stopped ? GATE_STOPPED : 0);
    pthread_mutex_unlock(&lock);
}

void meter_lost_count(void)
{
    struct ledger *ledger = meter.ledger;
    if (ledger)
        ledger->head.is_incomplete = true;
}

/* A tally is only made when none is free, so there are as many as the most threads alive at once.
 * The process's first thread has been alive all along, and so cannot take over another's. */
static struct thread *free_thread(struct ledger *ledger)
{
    struct thread *thread = retired;
    if (thread && !is_first_thread()) {
        retired = thread->next_retired;
        return thread;
    }
    thread = &ledger->threads[ledger->head.thread_count];
    if (ledger->head.thread_count == MOST_THREADS || !ledger_open(thread, sizeof *thread))
        return NULL;
    if (++ledger->head.thread_count > 1)
        meter.is_concurrent = true;
    return thread;
}

struct thread *thread_attach(void)
{
    struct ledger *ledger = meter.ledger;
    if (!ledger)
        return NULL;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    struct thread *self = free_thread(ledger);
    if (self) {
        living_threads++;
        self->tally.born = ticks_now();
        cpus_add_thread(&ledger->head.cpus);
    }
    pthread_mutex_unlock(&lock);
    if (self)
        pthread_setspecific(thread_key, self);
    else
        meter_lost_count();
    errno = saved_errno;
    return this_thread = self;
}

struct thread *thread_heal(struct thread *self, const word *frame)
{
    uintptr_t outer = (uintptr_t)self->frame, inner = (uintptr_t)frame;
    if (inner < outer &&
        (outer - inner > NEARBY_STACK_BYTES || self->frame[SEAL_WORD] == self->seal))
        return NULL;
    self->tally.flight.started = 0;
    return self;
}

void thread_add_busy(struct thread *self, uint64_t from, uint64_t to, uint64_t ticks)
{
    struct tally *tally = &self->tally;
    uint64_t last_of_step = excess(tally->step_end, meter.origin + 1);
    uint64_t uncharted = excess(tally->busy, tally->charted);
    tally->charted = tally->busy += ticks;
    timeline_add(&tally->timeline, last_of_step, last_of_step, uncharted);
    timeline_add(&tally->timeline, excess(from, meter.origin), excess(to, meter.origin), ticks);
    uint64_t width = timeline_step_ticks(&tally->timeline);
    tally->step_end = meter.origin + (excess(to, meter.origin) / width + 1) * width;
}

uint64_t thread_land(struct thread *self, uint64_t start, uint64_t end)
{
    const struct ledger *ledger = meter.ledger;
    uint64_t gate_before = self->tally.flight.gate;
    if (!ledger || gate_before & GATE_MUTED)
        return 0;
    uint64_t paused = ledger_paused(meter.gate, ledger->head.paused_since, end);
    uint64_t ticks = excess(excess(end, start), paused - (gate_before >> GATE_BITS));
    thread_add_busy(self, start, end, ticks);
    return ticks;
}

void thread_unwind(struct thread *self)
{
    struct flight flight = self->tally.flight;
    self->tally.flight.started = 0;
    if (flight.started)
        self->tally.rows[flight.function].ticks += thread_land(self, flight.started, ticks_now());
}

void *thread_scratch(struct thread *self, size_t bytes)
{
    if (bytes > self->scratch_bytes) {
        int saved_errno = errno;
        free(self->scratch);
        self->scratch = malloc(bytes);
        self->scratch_bytes = self->scratch ? bytes : 0;
        errno = saved_errno;
    }
    return self->scratch;
}

/* The next unused element of one of the ledger's arrays, or NULL. */
static void *take_element(void *array, size_t bytes, _Atomic uint32_t *count, uint32_t most)
{
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    char *element = (char *)array + *count * bytes;
    size_t page = (size_t)getpagesize();
    bool is_open =
        *count > 0 && ((uintptr_t)element - 1) / page == ((uintptr_t)element + bytes - 1) / page;
    if (*count < most && (is_open || ledger_open(element, bytes)))
        ++*count;
    else
        element = NULL;
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return element;
}

struct cell *cell_find(struct thread *self, uint32_t key)
{
    static struct cell spare;
    struct cell **bucket = &self->buckets[place_of(key, CELL_BUCKET_BITS)];
    for (struct cell *cell = *bucket; cell; cell = cell->next)
        if (cell->key == key)
            return cell;
    struct ledger *ledger = meter.ledger;
    struct cell *cell =
        ledger ? take_element(ledger->cells, sizeof *cell, &ledger->head.cell_count, MOST_CELLS)
               : NULL;
    if (!cell) {
        meter_lost_count();
        return &spare;
    }
    *cell = (struct cell){.key = key, .next = *bucket};
    cell->sample_bound = key_function(key) == ID_MUTED ? 0 : UINT64_MAX;
    return *bucket = cell;
}

void cell_sample(struct cell *cell, struct sample sample)
{
    struct ledger *ledger = meter.ledger;
    if (ledger && !cell->samples) {
        struct samples *samples = take_element(ledger->samples, sizeof *samples,
                                               &ledger->head.sampled_count, MOST_SAMPLED_CELLS);
        cell->samples = samples ? (uint16_t)(samples - ledger->samples + 1) : 0;
    }
    bool has_room = ledger && cell->samples;
    cell->sample_bound = has_room ? samples_add(&ledger->samples[cell->samples - 1], sample) : 0;
}
