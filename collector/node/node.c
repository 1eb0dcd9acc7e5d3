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

static off_t stats_offset(unsigned slot)
{
    return (off_t)(HEADER_BYTES + slot * STATS_BYTES);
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

static void header_init(struct node_header *header, uint32_t capacity)
{
    uint64_t random[2];
    if (DIRECT_SIZE(getrandom, random, sizeof random, GRND_NONBLOCK) != sizeof random) {
        random[0] = hash_number((uint64_t)clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
        random[1] = hash_number(ticks_now(), (uintptr_t)header);
    }
    snprintf(header->id, sizeof header->id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    header->epoch = moment_now();
    header->capacity = capacity;
    robust_mutex_init(&header->writing);
}

static struct node_header *header_map(int file)
{
    int sharing = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    struct node_header *header =
        direct_mmap(sizeof *header, PROT_READ | PROT_WRITE, sharing, file, 0);
    return header == MAP_FAILED ? NULL : header;
}

int node_file_create(void)
{
    uint64_t room = excess(file_size_limit(), HEADER_BYTES);
    uint32_t capacity = (uint32_t)lesser(room / STATS_BYTES, MOST_SLOTS);
    if (capacity < 2) {
        debug("the limit on file size leaves no room for shared memory");
        return -1;
    }
    int file =
        descriptor_lift(DIRECT_CALL(memfd_create, "mpicensus", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    struct node_header *header = NULL;
    if (file < 0 || DIRECT_CALL(ftruncate, file, stats_offset(capacity)) != 0 ||
        DIRECT_CALL(fcntl, file, F_ADD_SEALS, SEALS) != 0 || !(header = header_map(file))) {
        debug("no shared memory: %m");
        if (file >= 0)
            DIRECT_CALL(close, file);
        return -1;
    }
    header_init(header, capacity);
    munmap(header, sizeof *header);
    return file;
}

/* Only a sealed file cannot shrink under a mapping, which would end the program with SIGBUS. */
static bool holds_slots(int file, unsigned slots)
{
    int seals = DIRECT_CALL(fcntl, file, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS &&
           DIRECT_SIZE(lseek, file, (off_t)0, SEEK_END) >= stats_offset(slots);
}

bool node_take_slot(struct node *node, int file, int rank)
{
    struct node_header *header = holds_slots(file, 1) ? header_map(file) : NULL;
    if (!header)
        return false;
    unsigned slot = header->slots_taken++;
    struct rank_stats *stats = slot < MOST_SLOTS && holds_slots(file, slot + 1)
                                   ? rank_stats_map(file, stats_offset(slot))
                                   : NULL;
    if (!stats) {
        munmap(header, sizeof *header);
        return false;
    }
    *node = (struct node){header, stats, slot, file};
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
    *node = (struct node){.header = header_map(-1), .stats = rank_stats_map(-1, 0), .file = -1};
    if (!node->header || !node->stats)
        return false;
    header_init(node->header, 1);
    node->header->slots_taken = 1;
    return true;
}

unsigned node_slots(const struct node *node)
{
    return (unsigned)lesser(node->header->slots_taken, lesser(node->header->capacity, MOST_SLOTS));
}

bool node_register(const struct node *node, int rank, int world_size)
{
    struct member *self = node_self(node);
    int earlier_size = 0;
    bool fits =
        atomic_compare_exchange_strong(&node->header->world_size, &earlier_size, world_size) ||
        earlier_size == world_size;
    self->rank_plus_one = rank + 1;
    self->state = MEMBER_REGISTERING;
    for (unsigned slot = 0; fits && slot < node_slots(node); slot++) {
        const struct member *other = &node->header->members[slot];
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

bool node_is_alive(const struct node *node, unsigned slot)
{
    pthread_mutex_t *alive = &node->header->members[slot].alive;
    if (slot == node->slot || !is_taken(alive, pthread_mutex_trylock(alive)))
        return true;
    pthread_mutex_unlock(alive);
    return false;
}

bool node_read(const struct node *node, unsigned slot, size_t offset, void *buffer, size_t bytes)
{
    if (node->file >= 0)
        return DIRECT_SIZE(pread64, node->file, buffer, bytes,
                           stats_offset(slot) + (off_t)offset) == (ssize_t)bytes;
    memcpy(buffer, (const char *)node->stats + offset, bytes);
    return true;
}

int node_list_ranks(const struct node *node, int *ranks)
{
    int count = 0;
    for (unsigned slot = 0, slots = node_slots(node); slot < slots; slot++) {
        int rank = node->header->members[slot].rank_plus_one - 1;
        if (rank >= 0)
            ranks[count++] = rank;
    }
    return count;
}

bool node_lock(const struct node *node, int64_t timeout_ns)
{
    int64_t until = clock_ns(CLOCK_REALTIME) + timeout_ns;
    struct timespec deadline = {until / SECOND_NS, until % SECOND_NS};
    pthread_mutex_t *writing = &node->header->writing;
    return is_taken(writing, pthread_mutex_timedlock(writing, &deadline));
}

void node_unlock(const struct node *node)
{
    pthread_mutex_unlock(&node->header->writing);
}
