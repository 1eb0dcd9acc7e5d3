/* What the ranks of one run share on a node: a board, followed by a ledger for each seat, in one
 * sealed memory file that vanishes with them. A rank that cannot share has a node of its own, in
 * private memory, and so a record of its own. */
#pragma once

#include "collector/core/ledger.h"
#include "collector/core/ticks.h"

#include <pthread.h>
#include <sys/param.h>

enum { MOST_SEATS = 1024, RECORD_ID_DIGITS = 32 };

enum member_state {
    MEMBER_STARTING, /* MPI is not up yet, or the rank has gone to a node of its own */
    MEMBER_ENROLLING,
    MEMBER_RUNNING, /* from here on, in the order of the record's states */
    MEMBER_FINALISED,
    MEMBER_EXITED,
    MEMBER_ABORTED,
};

struct member {
    pthread_mutex_t
        alive; /* robust, and held by the rank's scribe: the kernel tells of its death */
    _Atomic int state;
    _Atomic int rank_plus_one; /* by the launcher's word until MPI is up; 0 if unknown */
    _Atomic uint64_t ended;    /* the tick at which the rank stopped or was found dead, or 0 */
    _Atomic uint32_t bell;     /* a futex that wakes its scribe */
    _Atomic uint32_t asked, answered; /* requests to bring its `usage` up to date */
};

struct board {
    char id[RECORD_ID_DIGITS + 1];
    struct moment epoch; /* for the rate of ticks */
    uint32_t capacity;
    _Atomic uint32_t seats_taken;
    _Atomic int world_size;
    _Atomic uint64_t origin; /* the tick at which the first rank started */
    _Atomic uint64_t news;   /* rises with each event that calls for a record */
    _Atomic int64_t due_ns;  /* when the next snapshot is due, on the monotonic clock; 0 at first */
    _Atomic uint32_t timekeeper; /* the seat that wrote the last snapshot */
    pthread_mutex_t writing;     /* robust; it guards changes of the two members below */
    _Atomic uint64_t news_written;
    uint64_t sequence;
    struct member members[MOST_SEATS];
};

/* The room that each takes in the node's file, where a mapping must start at a page. */
#define BOARD_BYTES roundup(sizeof(struct board), LARGEST_PAGE)
#define LEDGER_BYTES roundup(sizeof(struct ledger), LARGEST_PAGE)

/* One rank's view of its node. */
struct node {
    struct board *board; /* NULL if there is none */
    struct ledger *ledger;
    unsigned seat;
    int file; /* in the scribe's own table of descriptors; -1 for a private node */
};

/* A new memory file with a board in it, or -1. */
int node_file_create(void);

/* Takes a seat on the board of a file, and keeps the file. The calling thread is the seat's sign of
 * life until node_leave(). `rank` is -1 if it is not known yet. */
bool node_sit(struct node *node, int file, int rank);
void node_leave(struct node *node);

bool node_open_private(struct node *node);

/* Claims the rank's place in the run. False if the node turns out to be another run's. */
bool node_enrol(const struct node *node, int rank, int world_size);

static inline struct member *node_self(const struct node *node)
{
    return &node->board->members[node->seat];
}

unsigned node_seats(const struct node *node);

/* Whether the rank of a seat still has its scribe. Only the holder of `writing` may ask. */
bool node_is_alive(const struct node *node, unsigned seat);

/* Copies a part of any seat's ledger, without making its pages the caller's. */
bool node_read(const struct node *node, unsigned seat, size_t offset, void *buffer, size_t bytes);

/* Fills `ranks`, which has room for MOST_SEATS, with the world ranks that are known to be seated.
 * Returns how many those are. */
int node_list_ranks(const struct node *node, int *ranks);

/* False if the board's `writing` lock is not free within the time. */
bool node_lock(const struct node *node, int64_t patience_ns);
void node_unlock(const struct node *node);
