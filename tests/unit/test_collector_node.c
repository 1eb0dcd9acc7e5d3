#include "collector/node/door.h"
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
    struct door door = door_enter(key);
    if (door.socket >= 0 || !node_sit(&node, door.file, rank) ||
        !node_enrol(&node, rank, WORLD_SIZE))
        _exit(1);
    node.ledger->head.omp_threads = MARK;
    raise(SIGKILL);
}

START_TEST(a_killed_rank_leaves_its_ledger_and_is_seen_to_be_dead)
{
    const uint64_t key = (uint64_t)getpid();
    struct node node;
    struct door door = door_enter(key);
    ck_assert(node_sit(&node, door.file, 0) && node_enrol(&node, 0, WORLD_SIZE));
    pid_t other = fork();
    if (other == 0)
        join_and_die(key, 3);
    int status;
    while (waitpid(other, &status, WNOHANG) == 0)
        door_serve(&door, 1);
    ck_assert(WIFSIGNALED(status));

    int ranks[MOST_SEATS];
    struct ledger_head head;
    ck_assert_int_eq(node_list_ranks(&node, ranks), 2);
    ck_assert_int_eq(ranks[1], 3);
    ck_assert(node_read(&node, 1, offsetof(struct ledger, head), &head, sizeof head));
    ck_assert_uint_eq(head.omp_threads, MARK);
    ck_assert(node_is_alive(&node, 0) && !node_is_alive(&node, 1));
}

START_TEST(a_rank_of_another_run_is_turned_away)
{
    struct node first, second;
    int file = node_file_create();
    ck_assert(node_sit(&first, file, -1) && node_sit(&second, file, -1));
    ck_assert(node_enrol(&first, 1, WORLD_SIZE));
    ck_assert(!node_enrol(&second, 1, WORLD_SIZE));
    ck_assert(!node_enrol(&second, 2, WORLD_SIZE + 1));
    ck_assert(node_enrol(&second, 2, WORLD_SIZE));
}

START_TEST(a_file_that_could_shrink_is_refused)
{
    struct node node;
    int file = memfd_create("unsealed", MFD_ALLOW_SEALING);
    ck_assert_int_eq(ftruncate(file, BOARD_BYTES + LEDGER_BYTES), 0);
    ck_assert(!node_sit(&node, file, 0));
}

START_TEST(the_limit_on_file_size_bounds_the_seats)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = BOARD_BYTES + 2 * LEDGER_BYTES;
    setrlimit(RLIMIT_FSIZE, &limit);
    struct node nodes[3];
    int file = node_file_create();
    ck_assert(node_sit(&nodes[0], file, 0) && node_sit(&nodes[1], file, 1));
    ck_assert(!node_sit(&nodes[2], file, 2));
    limit.rlim_cur = LEDGER_BYTES;
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(node_file_create(), -1);
}

UNIT_SUITE(collector_node, a_killed_rank_leaves_its_ledger_and_is_seen_to_be_dead,
           a_rank_of_another_run_is_turned_away, a_file_that_could_shrink_is_refused,
           the_limit_on_file_size_bounds_the_seats)
