/* A rank's ledger: everything that it measures. The rank writes it without locks, in memory that
 * the other ranks of its node can read, so that any of them can write the node's record.
 * It is large but sparse: pages come into being as threads and histogram cells do. */
#pragma once

#include "collector/common/route.h"
#include "collector/core/samples.h"
#include "collector/core/ticks.h"
#include "collector/core/timeline.h"

#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    MOST_THREADS = 1024, /* alive at once */
    MOST_CELLS = 1 << 17,
    MOST_SAMPLED_CELLS = 4096,
    MOST_EVENTS = 8,
    MOST_CPUS = 8192,
    EVENT_NAME_BYTES = 128,
    DESCRIPTION_BYTES = 1 << 16,
    TYPE_CACHE_BITS = 6,
    COMM_CACHE_BITS = 5,
    SHAPE_CACHE_BITS = 7,
    CELL_BUCKET_BITS = 8,
    CACHE_LINE = 64,
    LARGEST_PAGE = 1 << 16,
};

/* Calls that are not to be counted go to a row and cells of their own, which no record shows.
 * Its id has all bits set, so that any id can be turned into it without a branch. */
enum { ID_MUTED = 1023, ROW_COUNT };
_Static_assert((int)COUNTED_FUNCTIONS <= (int)ID_MUTED, "ID_MUTED must be no function's id");

struct row {
    uint64_t calls, ticks, sent, received;
};

/* One thread's histogram entry for a function, a size bin and a communicator bin. */
struct cell {
    uint32_t key;
    uint16_t samples;   /* 1 + the index of its samples, or 0 */
    bool hides_waiting; /* it holds calls whose waiting cannot be known */
    struct cell *next;  /* in its bucket */
    uint64_t messages, ticks, bytes;
    uint64_t sample_bound; /* a call with a smaller name is sampled */
};

static inline uint32_t cell_key(unsigned function, unsigned size_bin, unsigned comm_bin)
{
    return function << 16 | size_bin << 8 | comm_bin;
}

static inline unsigned key_function(uint32_t key)
{
    return key >> 16;
}

static inline unsigned key_size_bin(uint32_t key)
{
    return key >> 8 & UINT8_MAX;
}

static inline unsigned key_comm_bin(uint32_t key)
{
    return key & UINT8_MAX;
}

/* The call that a thread is in. */
struct flight {
    uint64_t started; /* 0 if there is none */
    uint32_t function;
    uint64_t paused;       /* the ticks of the finished pauses within one call ... */
    uint64_t paused_start; /* ... which is the one that started then */
};

/* What a thread has counted. A later thread carries on in the tally of one that has ended. */
struct tally {
    struct flight flight;
    uint64_t busy;         /* ticks in MPI */
    uint64_t charted;      /* the part of them in the timeline; the rest are in its current step */
    uint64_t step_end;     /* when that step ends */
    uint64_t remote_bytes; /* sent to other nodes */
    uint64_t born, lived;  /* the current thread's first call or 0, and the lives of those before */
    struct timeline timeline;
    struct row rows[ROW_COUNT];
};

/* The state of a thread's series of empty polls: see polls.h. */
struct polls {
    uint32_t skip;    /* polls that may still go untimed */
    uint32_t granted; /* what `skip` was at the start of this window */
    uint32_t rest;    /* what `skip` was when the window was cut */
    enum { WINDOW_CLOSED, WINDOW_OPEN, WINDOW_CUT } state;
    uint32_t streak;
    uint32_t finds; /* how many the mean `find` rests on */
    uint32_t random;
    uint64_t last_end, busy, pauses; /* after the last timed poll */
    uint64_t mean, period;           /* of a poll, and from one poll to the next, in fixed point */
    uint64_t find;                   /* the mean of a poll that finds something, likewise */
    uint64_t owed;                   /* estimated ticks that have not yet fitted in a window */
    uint64_t doubt_until;            /* the age of the run at which sampling may go on */
    uint64_t needed_age;             /* of a run that can bear the variance of the samples */
};

struct comm;
struct scratch;

/* What the arguments of a call came to, for the next call with the same: see mpi/handles.h. */
struct shape {
    uint64_t tag;
    int64_t count;
    word type, handle;
    uint64_t bytes;
    struct cell *cell;
    struct comm *comm;
    uint16_t function;
    uint8_t comm_bin;
    bool is_all_local;
};

/* Only the tally means anything to another process. */
struct thread {
    word *frame;                  /* of the outermost wrapper, or NULL outside MPI */
    word seal;                    /* a word of that frame, to tell whether it is still there */
    _Atomic uint32_t mute;        /* ID_MUTED while calls are not counted, else 0 */
    _Atomic uint64_t quick_until; /* a call that ends before this tick needs no further thought */
    struct polls polls;
    struct tally tally;
    _Alignas(CACHE_LINE) struct shape shapes[1 << SHAPE_CACHE_BITS];
    struct {
        _Atomic word handle;
        uint64_t size;
    } types[1 << TYPE_CACHE_BITS];
    struct {
        _Atomic word handle;
        struct comm *comm;
    } comms[1 << COMM_CACHE_BITS];
    struct cell *buckets[1 << CELL_BUCKET_BITS];
    bool has_overlaps;        /* a call has begun while another may have been under way, so ... */
    struct shape spare_shape; /* ... new shapes go here, and replace none that a call relies on */
    struct scratch *scratch;  /* for long arrays of requests; NULL while a call has it */
    struct thread *next_retired;
} __attribute__((aligned(2 * CACHE_LINE)));

struct cpus {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

/* What the process has used. */
struct usage {
    uint64_t cpu_ns, peak_bytes;
    uint32_t event_count;
    struct {
        char name[EVENT_NAME_BYTES];
        uint64_t value;
    } events[MOST_EVENTS];
};

/* The ticks of a rank's finished pauses, and when the present one began. */
struct pauses {
    uint64_t ticks;
    uint64_t since; /* 0 unless it is paused */
    struct timeline timeline;
};

struct ledger_head {
    uint64_t started;
    int64_t started_us;
    struct pauses pauses;
    _Atomic uint32_t thread_count, cell_count, sampled_count;
    uint32_t omp_threads;
    uint32_t description_length;
    bool was_paused, is_incomplete, has_tool_in_front, hides_locality, has_inexact_receives;
    struct cpus cpus;
    struct usage usage;
};

struct ledger {
    struct ledger_head head;
    char description[DESCRIPTION_BYTES]; /* members of the record that never change, as JSON */
    struct samples samples[MOST_SAMPLED_CELLS];
    struct cell cells[MOST_CELLS];
    struct thread threads[MOST_THREADS];
};

/* Maps a ledger from `file`, or from private memory if that is -1. NULL if that fails. */
struct ledger *ledger_map(int file, off_t offset);

/* Makes a part of a ledger usable. The rest is kept out of reach so that mlockall() passes it by.
 */
bool ledger_extend(void *start, size_t bytes);

/* The ticks that a rank has paused by `now`. */
static inline uint64_t pauses_until(const struct pauses *pauses, uint64_t now)
{
    return pauses->ticks + (pauses->since ? excess(now, pauses->since) : 0);
}

/* The ticks of a call until `now`, less the pauses within it. */
uint64_t flight_ticks(const struct flight *flight, const struct pauses *pauses, uint64_t now);
