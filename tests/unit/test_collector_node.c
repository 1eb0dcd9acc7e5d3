#include "collector/node/handover.h"
#include "collector/node/node.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORLD_SIZE = 4, MARK = 42 };

static void join_and_die(uint64_t key, int rank)
{
    struct node node;
    struct handover handover = handover_join(key);
    if (handover.socket >= 0 || !node_take_slot(&node, handover.file, rank) ||
        !node_register(&node, rank, WORLD_SIZE))
        _exit(1);
    node.stats->head.omp_threads = MARK;
    raise(SIGKILL);
}

START_TEST(a_killed_rank_leaves_its_stats_and_is_seen_to_be_dead)
{
    const uint64_t key = (uint64_t)getpid();
    struct node node;
    struct handover handover = handover_join(key);
    ck_assert(node_take_slot(&node, handover.file, 0) && node_register(&node, 0, WORLD_SIZE));
    pid_t other = fork();
    if (other == 0)
        join_and_die(key, 3);
    int status;
    while (waitpid(other, &status, WNOHANG) == 0)
        handover_serve(&handover, 1);
    ck_assert(WIFSIGNALED(status));

    int ranks[MOST_SLOTS];
    struct rank_head head;
    ck_assert_int_eq(node_list_ranks(&node, ranks), 2);
    ck_assert_int_eq(ranks[1], 3);
    ck_assert(node_read(&node, 1, offsetof(struct rank_stats, head), &head, sizeof head));
    ck_assert_uint_eq(head.omp_threads, MARK);
    ck_assert(node_is_alive(&node, 0) && !node_is_alive(&node, 1));
}

START_TEST(a_rank_of_another_run_is_turned_away)
{
    struct node first, second;
    int file = node_file_create();
    ck_assert(node_take_slot(&first, file, -1) && node_take_slot(&second, file, -1));
    ck_assert(node_register(&first, 1, WORLD_SIZE));
    ck_assert(!node_register(&second, 1, WORLD_SIZE));
    ck_assert(!node_register(&second, 2, WORLD_SIZE + 1));
    ck_assert(node_register(&second, 2, WORLD_SIZE));
}

START_TEST(a_file_that_could_shrink_is_refused)
{
    struct node node;
    int file = memfd_create("unsealed", MFD_ALLOW_SEALING);
    ck_assert_int_eq(ftruncate(file, HEADER_BYTES + STATS_BYTES), 0);
    ck_assert(!node_take_slot(&node, file, 0));
}

START_TEST(the_limit_on_file_size_bounds_the_slots)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = HEADER_BYTES + 2 * STATS_BYTES;
    setrlimit(RLIMIT_FSIZE, &limit);
    struct node nodes[3];
    int file = node_file_create();
    ck_assert(node_take_slot(&nodes[0], file, 0) && node_take_slot(&nodes[1], file, 1));
    ck_assert(!node_take_slot(&nodes[2], file, 2));
    limit.rlim_cur = STATS_BYTES;
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(node_file_create(), -1);
}

UNIT_SUITE(collector_node, a_killed_rank_leaves_its_stats_and_is_seen_to_be_dead,
           a_rank_of_another_run_is_turned_away, a_file_that_could_shrink_is_refused,
           the_limit_on_file_size_bounds_the_slots)
