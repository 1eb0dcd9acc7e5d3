#include "collector/node/node.h"

#include "collector/common/debug.h"
#include "collector/common/direct.h"
#include "collector/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

static off_t ledger_offset(unsigned seat)
{
    return (off_t)(BOARD_BYTES + seat * LEDGER_BYTES);
}

static void robust_mutex_init(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static void board_init(struct board *board, uint32_t capacity)
{
    uint64_t random[2];
    if (getrandom(random, sizeof random, GRND_NONBLOCK) != sizeof random) {
        random[0] = hash_number((uint64_t)clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
        random[1] = hash_number(ticks_now(), (uintptr_t)board);
    }
    snprintf(board->id, sizeof board->id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    board->epoch = moment_now();
    board->capacity = capacity;
    robust_mutex_init(&board->writing);
}

static struct board *board_map(int file)
{
    int sharing = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    struct board *board = direct_mmap(sizeof *board, PROT_READ | PROT_WRITE, sharing, file, 0);
    return board == MAP_FAILED ? NULL : board;
}

int node_file_create(void)
{
    uint64_t room = excess(file_size_limit(), BOARD_BYTES);
    uint32_t capacity = (uint32_t)lesser(room / LEDGER_BYTES, MOST_SEATS);
    if (capacity < 2) {
        debug("the limit on file size leaves no room for shared memory");
        return -1;
    }
    int file = descriptor_lift(memfd_create("mpicensus", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    struct board *board = NULL;
    if (file < 0 || DIRECT_CALL(ftruncate, file, ledger_offset(capacity)) != 0 ||
        DIRECT_CALL(fcntl, file, F_ADD_SEALS, SEALS) != 0 || !(board = board_map(file))) {
        debug("no shared memory: %m");
        if (file >= 0)
            DIRECT_CALL(close, file);
        return -1;
    }
    board_init(board, capacity);
    munmap(board, sizeof *board);
    return file;
}

/* Only a sealed file cannot shrink under a mapping, which would end the program with SIGBUS. */
static bool holds_seats(int file, unsigned seats)
{
    int seals = DIRECT_CALL(fcntl, file, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS &&
           DIRECT_SIZE(lseek, file, (off_t)0, SEEK_END) >= ledger_offset(seats);
}

bool node_sit(struct node *node, int file, int rank)
{
    struct board *board = holds_seats(file, 1) ? board_map(file) : NULL;
    if (!board)
        return false;
    unsigned seat = board->seats_taken++;
    struct ledger *ledger = seat < MOST_SEATS && holds_seats(file, seat + 1)
                                ? ledger_map(file, ledger_offset(seat))
                                : NULL;
    if (!ledger) {
        munmap(board, sizeof *board);
        return false;
    }
    *node = (struct node){board, ledger, seat, file};
    robust_mutex_init(&node_self(node)->alive);
    pthread_mutex_lock(&node_self(node)->alive);
    node_self(node)->rank_plus_one = rank + 1;
    return true;
}

/* The mappings stay, because the program's threads may still be counting in them. */
void node_leave(struct node *node)
{
    pthread_mutex_unlock(&node_self(node)->alive);
    DIRECT_CALL(close, node->file);
}

bool node_open_private(struct node *node)
{
    *node = (struct node){.board = board_map(-1), .ledger = ledger_map(-1, 0), .file = -1};
    if (!node->board || !node->ledger)
        return false;
    board_init(node->board, 1);
    node->board->seats_taken = 1;
    return true;
}

unsigned node_seats(const struct node *node)
{
    return (unsigned)lesser(node->board->seats_taken, lesser(node->board->capacity, MOST_SEATS));
}

bool node_enrol(const struct node *node, int rank, int world_size)
{
    struct member *self = node_self(node);
    int earlier_size = 0;
    bool fits =
        atomic_compare_exchange_strong(&node->board->world_size, &earlier_size, world_size) ||
        earlier_size == world_size;
    self->rank_plus_one = rank + 1;
    self->state = MEMBER_ENROLLING;
    for (unsigned seat = 0; fits && seat < node_seats(node); seat++) {
        const struct member *other = &node->board->members[seat];
        fits = other == self || other->state == MEMBER_STARTING || other->rank_plus_one != rank + 1;
    }
    if (!fits) {
        self->state = MEMBER_STARTING;
        self->rank_plus_one = 0;
    }
    return fits;
}

static bool is_taken(pthread_mutex_t *mutex, int result)
{
    return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(mutex) == 0);
}

bool node_is_alive(const struct node *node, unsigned seat)
{
    pthread_mutex_t *alive = &node->board->members[seat].alive;
    if (seat == node->seat || !is_taken(alive, pthread_mutex_trylock(alive)))
        return true;
    pthread_mutex_unlock(alive);
    return false;
}

bool node_read(const struct node *node, unsigned seat, size_t offset, void *buffer, size_t bytes)
{
    if (node->file >= 0)
        return DIRECT_SIZE(pread64, node->file, buffer, bytes,
                           ledger_offset(seat) + (off_t)offset) == (ssize_t)bytes;
    memcpy(buffer, (const char *)node->ledger + offset, bytes);
    return true;
}

int node_list_ranks(const struct node *node, int *ranks)
{
    int count = 0;
    for (unsigned seat = 0, seats = node_seats(node); seat < seats; seat++) {
        int rank = node->board->members[seat].rank_plus_one - 1;
        if (rank >= 0)
            ranks[count++] = rank;
    }
    return count;
}

bool node_lock(const struct node *node, int64_t patience_ns)
{
    int64_t until = clock_ns(CLOCK_REALTIME) + patience_ns;
    struct timespec deadline = {until / SECOND_NS, until % SECOND_NS};
    pthread_mutex_t *writing = &node->board->writing;
    return is_taken(writing, pthread_mutex_timedlock(writing, &deadline));
}

void node_unlock(const struct node *node)
{
    pthread_mutex_unlock(&node->board->writing);
}
