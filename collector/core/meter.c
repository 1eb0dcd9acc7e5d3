#include "collector/core/meter.h"

#include "collector/core/cpus.h"
#include "collector/core/polls.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A frame further away than this may be on another stack, which may be gone. */
enum { NEARBY_STACK_BYTES = 1 << 20 };

struct meter meter = {.shape_epoch = ROW_COUNT};
_Thread_local struct thread *this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static struct thread *retired;
static unsigned living_threads;
static bool first_thread_has_ended, is_stopped;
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
    self->has_overlaps = false;
    polls_hand_over(&self->polls);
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

/* The lock is held. */
static uint32_t mute_of(const struct ledger *ledger)
{
    return is_stopped || ledger->head.pauses.since ? ID_MUTED : 0;
}

/* The lock is held. Each thread's next call ends in thread_land(), as do all that are muted. */
static void tell_threads(struct ledger *ledger)
{
    meter.pause_changes++;
    for (unsigned i = 0; i < ledger->head.thread_count; i++) {
        ledger->threads[i].quick_until = 0;
        ledger->threads[i].mute = mute_of(ledger);
    }
    meter.shape_epoch += ROW_COUNT;
}

static void end_pause(struct ledger *ledger)
{
    struct pauses *pauses = &ledger->head.pauses;
    uint64_t since = pauses->since, now = ticks_now(), length = excess(now, since);
    pauses->since = 0;
    pauses->ticks += length;
    timeline_add(&pauses->timeline, excess(since, meter.origin), excess(now, meter.origin), length);
    for (unsigned i = 0; i < ledger->head.thread_count; i++) {
        struct flight *flight = &ledger->threads[i].tally.flight;
        uint64_t started = flight->started;
        flight->paused = length + (flight->paused_start == started ? flight->paused : 0);
        flight->paused_start = started;
    }
}

void meter_pause(bool paused)
{
    struct ledger *ledger = meter.ledger;
    pthread_mutex_lock(&lock);
    if (paused != (ledger->head.pauses.since != 0)) {
        ledger->head.was_paused = true;
        if (paused)
            ledger->head.pauses.since = ticks_now();
        else
            end_pause(ledger);
        tell_threads(ledger);
    }
    pthread_mutex_unlock(&lock);
}

void meter_stop(bool stopped)
{
    pthread_mutex_lock(&lock);
    is_stopped = stopped;
    tell_threads(meter.ledger);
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
    if (ledger->head.thread_count == MOST_THREADS || !ledger_extend(thread, sizeof *thread))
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
        self->mute = mute_of(ledger);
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

struct thread *thread_enter(const word *frame)
{
    struct thread *self = this_thread;
    if (!self)
        return thread_attach();
    uintptr_t outer = (uintptr_t)self->frame, inner = (uintptr_t)frame;
    if (inner < outer &&
        (outer - inner > NEARBY_STACK_BYTES || self->frame[SEAL_WORD] == self->seal))
        return NULL;
    self->tally.flight.started = 0;
    self->has_overlaps = true;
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

uint64_t thread_land(struct thread *self, uint64_t end)
{
    const struct ledger *ledger = meter.ledger;
    struct flight *flight = &self->tally.flight;
    uint64_t started = flight->started, ticks = 0;
    if (ledger && started && flight->function != ID_MUTED) {
        pthread_mutex_lock(&lock);
        ticks = flight_ticks(flight, &ledger->head.pauses, end);
        flight->started = 0;
        thread_add_busy(self, started, end, ticks);
        self->quick_until = self->mute ? 0 : self->tally.step_end;
        pthread_mutex_unlock(&lock);
    }
    flight->started = 0;
    return ticks;
}

void thread_unwind(struct thread *self)
{
    uint64_t ticks = thread_land(self, ticks_now());
    self->tally.rows[self->tally.flight.function].ticks += ticks;
}

struct scratch {
    size_t bytes;
    max_align_t room[];
};

void *thread_borrow(struct thread *self, size_t bytes)
{
    struct scratch *scratch = self->scratch;
    self->scratch = NULL;
    if (!scratch || bytes > scratch->bytes) {
        int saved_errno = errno;
        free(scratch);
        scratch = malloc(sizeof *scratch + bytes);
        errno = saved_errno;
        if (!scratch)
            return NULL;
        scratch->bytes = bytes;
    }
    return scratch->room;
}

void thread_give_back(struct thread *self, void *borrowed)
{
    if (self->scratch) {
        int saved_errno = errno;
        free(self->scratch);
        errno = saved_errno;
    }
    self->scratch = (struct scratch *)((char *)borrowed - offsetof(struct scratch, room));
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
    if (*count < most && (is_open || ledger_extend(element, bytes)))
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

void cell_sample(struct cell *cell, uint64_t name, uint64_t ticks, int comm_size)
{
    const unsigned spare_bits = 64 - SAMPLE_KEY_BITS;
    struct sample sample = {name >> spare_bits, ticks, (uint32_t)comm_size, 1};
    struct ledger *ledger = meter.ledger;
    if (ledger && !cell->samples) {
        struct samples *samples = take_element(ledger->samples, sizeof *samples,
                                               &ledger->head.sampled_count, MOST_SAMPLED_CELLS);
        cell->samples = samples ? (uint16_t)(samples - ledger->samples + 1) : 0;
    }
    uint64_t bound = 0;
    if (ledger && cell->samples)
        bound = samples_add(&ledger->samples[cell->samples - 1], sample);
    cell->sample_bound = bound == UINT64_MAX ? bound : bound << spare_bits;
}
