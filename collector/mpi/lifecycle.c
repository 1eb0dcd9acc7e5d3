/* A rank's life: from the return of its first initialisation to the entry of its last finalisation,
 * or to MPI_Abort or exit. This is also where the front comes in. */
#include "build_info.h"
#include "collector/common/debug.h"
#include "collector/core/cpus.h"
#include "collector/core/sites.h"
#include "collector/gpu/buffers.h"
#include "collector/gpu/runtime.h"
#include "collector/mpi/description.h"
#include "collector/mpi/tracing.h"
#include "collector/mpi/world.h"
#include "collector/mpi/wrappers.h"
#include "collector/node/writer.h"
#include "collector/record/bypass.h"
#include "collector/record/tuning.h"
#include "collector/record/usage.h"
#include "collector/trace/trace_file.h"

#include <errno.h>
#include <unistd.h>

enum { PCONTROL_PAUSE, PCONTROL_RESUME, PCONTROL_SNAPSHOT };

enum phase {
    PHASE_IDLE,
    PHASE_STARTING,  /* the writer runs, and MPI is not up yet */
    PHASE_MEASURING, /* also between the end of one session and the start of the next */
    PHASE_OVER,
};

static struct {
    const struct settings *settings;
    struct launch launch;
    struct moment prepared;
    pthread_mutex_t
        lock; /* for what follows, and for the calls of world_open() and world_close() */
    _Atomic enum phase phase;
    pid_t process;
    int open_count; /* sessions, and MPI_Init */
    bool has_tool_in_front, has_used_sessions, watches_buffers;
} rank = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The first initialisation comes before there is a thread's guard. */
static _Thread_local bool is_initialising;

static bool attach(const struct settings *settings, const struct provider *provider)
{
    debug_enable(settings->debug);
    rank.settings = settings;
    rank.has_tool_in_front = provider->counts_tool;
    if (!library_attach(provider))
        return false;
    bypass_prepare(provider);
    if (settings->trace_folder)
        mpicensus_backend.wrappers = traced_wrappers;
    else if ((rank.watches_buffers = settings->watch_buffers && gpu_may_be_used()))
        mpicensus_backend.wrappers = buffers_wrappers(wrappers);
    return true;
}

static bool is_measuring(void)
{
    return rank.phase == PHASE_MEASURING && rank.process == getpid();
}

static struct rank_stats *running_stats(void)
{
    return is_measuring() && node_self(world.node)->state == MEMBER_RUNNING ? world.node->stats
                                                                            : NULL;
}

__attribute__((visibility("default"))) struct backend mpicensus_backend = {
    MPICENSUS_VERSION, wrappers, attach, running_stats};

static void stop_for_good(void)
{
    if (atomic_exchange(&rank.phase, PHASE_OVER) != PHASE_OVER)
        writer_stop();
}

static void disown_in_child(void)
{
    rank.phase = PHASE_OVER;
    meter_disown();
}

static void note_cpus(void)
{
    struct rank_head *head = &world.node->stats->head;
    cpus_add_thread(&head->cpus);
    head->omp_threads = cpus_add_openmp(&head->cpus);
}

/* A later MPI_Finalize, from some library's destructor, still makes the record complete. */
__attribute__((destructor)) static void note_exit(void)
{
    if (!is_measuring() || node_self(world.node)->state != MEMBER_RUNNING)
        return;
    writer_announce(MEMBER_EXITED);
    writer_write(WRITE_NOW);
}

/* A process ends with its last thread, which must not be the writer. */
static void after_last_thread(bool first_has_ended)
{
    if (is_measuring() && (first_has_ended || rank.open_count == 0)) {
        note_exit();
        stop_for_good();
    }
}

static void prepare(void)
{
    rank.prepared = moment_now();
    rank.process = getpid();
    launch_read(&rank.launch);
    tuning_read_environment();
    usage_choose_events(rank.settings);
    if (pthread_atfork(NULL, NULL, disown_in_child) == 0 &&
        writer_start(rank.settings, &rank.launch, sites_find_open)) {
        rank.phase = PHASE_STARTING;
    } else {
        debug("not measuring: no thread can be started: %m");
        rank.phase = PHASE_OVER;
    }
}

static bool begin(struct thread_levels levels)
{
    world.node = writer_register(world.rank, world.size);
    if (!world.node || !description_write(world.node->stats, rank.settings, &rank.launch, levels))
        return false;
    world.local_ranks = world.size == 1 ? 1 : rank.launch.local_ranks;
    world.is_on_one_node = world.local_ranks == world.size;
    struct rank_head *head = &world.node->stats->head;
    head->has_tool_in_front = rank.has_tool_in_front;
    head->gpu.watches_buffers = rank.watches_buffers;
    note_cpus();
    struct rate rate = rate_between(rank.prepared, moment_now());
    unsigned wrapper_count = rank.settings->trace_folder ? 2 : 1;
    polls_prepare(rate, ticks_per_reading(), wrapper_count, !rank.settings->time_every_poll);
    durations_prepare(rate);
    if (!rank.settings->script) /* an interpreter's stack says nothing of its script */
        sites_prepare(rate);
    meter.watches_requests = rank.settings->trace_folder;
    if (rank.settings->trace_folder && !tracing_begin(rank.settings, &rank.launch, rate))
        debug("not tracing: no memory");

    uint64_t origin = 0;
    atomic_compare_exchange_strong(&world.node->header->origin, &origin, ticks_now());
    if (!meter_start(world.node->stats, world.node->header->origin, after_last_thread))
        return false;
    thread_attach();
    debug("measuring rank %d of %d on %s", world.rank, world.size, rank.launch.host);
    writer_begin();
    if (ring.events) {
        writer_write(WRITE_SOON); /* the record tells which run the trace belongs to */
        trace_file_set_start();
    }
    return true;
}

/* An initialisation or a finalisation. Its time is kept, but is no part of the time in MPI. */
struct start_call {
    enum function_id function;
    uint64_t start, ticks;
};

static void count_start(const struct start_call *start_call)
{
    struct thread *self = this_thread ? this_thread : thread_attach();
    if (self) {
        self->totals.rows[start_call->function].calls++;
        self->totals.rows[start_call->function].ticks += start_call->ticks;
    }
}

static struct start_call before_start(route_arg via)
{
    int saved_errno = errno;
    is_initialising = true;
    pthread_mutex_lock(&rank.lock);
    if (rank.phase == PHASE_IDLE)
        prepare();
    pthread_mutex_unlock(&rank.lock);
    errno = saved_errno;
    return (struct start_call){route_of(via)->function, ticks_now(), 0};
}

static void open_one(const session_handle *session, MPI_Info hints, int required)
{
    bool is_up = world_open(session);
    if (rank.phase == PHASE_STARTING) {
        if (!is_up ||
            !begin(session ? levels_of_session(hints, *session) : levels_of_world(required))) {
            debug("not measuring: %s", is_up ? "no memory" : "MPI is not really up");
            stop_for_good();
            return;
        }
        rank.phase = PHASE_MEASURING;
    } else if (rank.open_count == 0) {
        meter_stop(false);
        writer_announce(MEMBER_RUNNING);
    }
    int provided = MPI_THREAD_MULTIPLE;
    if (!session)
        mpi.Query_thread(&provided);
    if (provided == MPI_THREAD_MULTIPLE)
        meter.is_concurrent = meter.watches_requests = true;
    if (!session && ring.events)
        tracing_world();
    rank.has_used_sessions |= session != NULL;
    rank.open_count++;
}

static void after_start(struct start_call *start_call, int result, const session_handle *session,
                        MPI_Info hints, int required)
{
    int saved_errno = errno;
    start_call->ticks = ticks_now() - start_call->start;
    if (rank.phase != PHASE_OVER) {
        pthread_mutex_lock(&rank.lock);
        if (result == MPI_SUCCESS)
            open_one(session, hints, required);
        pthread_mutex_unlock(&rank.lock);
        count_start(start_call);
    }
    is_initialising = false;
    errno = saved_errno;
}

/* Lowers a guard that may not have been raised. */
static void lower_guard(struct thread **self)
{
    if (*self)
        (*self)->frame = NULL;
}

#define GUARD __attribute__((cleanup(lower_guard))) struct thread *

static bool is_nested_start(const struct thread *self)
{
    return is_initialising || rank.phase == PHASE_OVER || (!self && this_thread);
}

int wrap_init(int *argc, char ***argv, route_arg via)
{
    int (*next)(int *, char ***) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (is_nested_start(self))
        return next(argc, argv);
    struct start_call start_call = before_start(via);
    int result = next(argc, argv);
    after_start(&start_call, result, NULL, mpi.null_info, MPI_THREAD_SINGLE);
    return result;
}

int wrap_init_thread(int *argc, char ***argv, int required, int *provided, route_arg via)
{
    int (*next)(int *, char ***, int, int *) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (is_nested_start(self))
        return next(argc, argv, required, provided);
    struct start_call start_call = before_start(via);
    int result = next(argc, argv, required, provided);
    after_start(&start_call, result, NULL, mpi.null_info, required);
    return result;
}

int wrap_session_init(MPI_Info info, MPI_Errhandler handler, session_handle *session, route_arg via)
{
    int (*next)(MPI_Info, MPI_Errhandler, session_handle *) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (is_nested_start(self))
        return next(info, handler, session);
    struct start_call start_call = before_start(via);
    int result = next(info, handler, session);
    after_start(&start_call, result, session, info, MPI_THREAD_SINGLE);
    return result;
}

/* Returns whether this is the last finalisation. The call is open from here, because another
 * rank may come out of it first and write the record. */
static bool before_end(struct thread *self, const session_handle *session, route_arg via)
{
    int saved_errno = errno;
    pthread_mutex_lock(&rank.lock);
    bool is_last = --rank.open_count == 0;
    tracing_end_polls(self);
    self->totals.rows[route_of(via)->function].calls++;
    self->totals.open_call =
        (struct open_call){.started = ticks_now(), .function = route_of(via)->function};
    if (is_last) {
        meter_stop(true);
        note_cpus();
        writer_announce(MEMBER_FINALISED);
    }
    world_close(session);
    pthread_mutex_unlock(&rank.lock);
    errno = saved_errno;
    return is_last;
}

static void after_end(struct thread *self, bool was_last, int result)
{
    int saved_errno = errno;
    struct open_call open_call = self->totals.open_call;
    self->totals.open_call.started = 0;
    self->totals.rows[open_call.function].ticks += excess(ticks_now(), open_call.started);
    pthread_mutex_lock(&rank.lock);
    if (result != MPI_SUCCESS && open_call.function == ID_MPI_Session_finalize) {
        if (rank.open_count++ == 0) { /* the session was not one */
            meter_stop(false);
            writer_announce(MEMBER_RUNNING);
        }
    } else if (was_last && is_measuring()) {
        writer_write(WRITE_IF_LAST);
        if (rank.has_used_sessions)
            handles_forget_all();
        else
            stop_for_good();
    }
    pthread_mutex_unlock(&rank.lock);
    errno = saved_errno;
}

int wrap_finalize(route_arg via)
{
    int (*next)(void) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (!self || !is_measuring() || rank.open_count == 0)
        return next();
    bool is_last = before_end(self, NULL, via);
    int result = next();
    after_end(self, is_last, result);
    return result;
}

int wrap_session_finalize(session_handle *session, route_arg via)
{
    int (*next)(session_handle *) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (!self || !is_measuring() || rank.open_count == 0)
        return next(session);
    const session_handle none = 0; /* for a call that is bound to fail */
    bool is_last = before_end(self, session ? session : &none, via);
    int result = next(session);
    after_end(self, is_last, result);
    return result;
}

/* An error handler may call this from within another call, and the record is written all the same.
 */
int wrap_abort(MPI_Comm comm, int error, route_arg via)
{
    int (*next)(MPI_Comm, int) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (!is_measuring() || node_self(world.node)->state != MEMBER_RUNNING)
        return next(comm, error);
    int saved_errno = errno;
    if (self)
        self->totals.rows[ID_MPI_Abort].calls++;
    writer_announce(MEMBER_ABORTED);
    writer_write(WRITE_NOW);
    errno = saved_errno;
    int result = next(comm, error);
    writer_announce(MEMBER_RUNNING);
    return result;
}

/* Other tools give meanings to further arguments, so those that fit in registers are passed on. */
int wrap_pcontrol(int level, word a2, word a3, word a4, word a5, word a6, route_arg via)
{
    int (*next)(int, ...) = NEXT(via);
    GUARD self = THREAD_IF_OUTERMOST();
    if (self && rank.phase == PHASE_MEASURING && rank.open_count > 0) {
        int saved_errno = errno;
        self->totals.rows[ID_MPI_Pcontrol].calls++;
        if (level == PCONTROL_SNAPSHOT) {
            writer_write(WRITE_SOON);
        } else if ((level == PCONTROL_PAUSE || level == PCONTROL_RESUME) &&
                   !rank.settings->trace_is_checked) {
            tracing_pause(self, level == PCONTROL_PAUSE);
            meter_pause(level == PCONTROL_PAUSE);
        }
        errno = saved_errno;
    }
    return next(level, a2, a3, a4, a5, a6);
}
