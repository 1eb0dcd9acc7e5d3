#include "collector/node/scribe.h"

#include "collector/common/debug.h"
#include "collector/common/direct.h"
#include "collector/common/system.h"
#include "collector/node/background.h"
#include "collector/node/door.h"
#include "collector/node/schedule.h"
#include "collector/record/record.h"
#include "collector/record/usage.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SEAT_PATIENCE_NS (2 * SECOND_NS)
#define WRITE_PATIENCE_NS (5 * SECOND_NS)
#define ANSWER_PATIENCE_NS (100 * MILLISECOND_NS)
#define TAKE_OVER_NS (200 * MILLISECOND_NS) /* the timekeeper's head start */
#define DOOR_OPEN_NS SECOND_NS              /* after MPI is up */
#define STOP_PATIENCE_NS (100 * MILLISECOND_NS)

enum { DOOR_WATCH_MILLISECONDS = 1, WRITES_IN_A_BURST = 10 };

enum order { ORDER_NONE, ORDER_BEGIN, ORDER_STOP };

static struct {
    const struct settings *settings;
    const struct launch *launch;
    pthread_t thread;
    pid_t counted_thread;
    struct door door;
    struct node shared, private;
    _Atomic(const struct node *) node; /* one of the two, once the rank has enrolled */
    int64_t began_ns;
    _Atomic uint32_t is_seated; /* or has given up on a seat */
    _Atomic uint32_t order;
    _Atomic uint32_t is_counting;
    _Atomic uint32_t requested, served; /* writes */
    _Atomic bool must_write;
    _Atomic uint64_t news; /* the board's count at this rank's latest event */
    int64_t budget_ns;     /* for WRITE_SOON: each write moves it a second ahead */
} scribe;

static int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* The scribe's side. */

static void take_seat(void)
{
    scribe.door = (struct door){.socket = -1, .file = -1};
    if (scribe.launch->local_ranks == 1)
        return;
    uint64_t key = hash_text(scribe.launch->node_key, scribe.settings->spool);
    scribe.door = door_enter(hash_text(key, scribe.settings->local_folder));
    if (scribe.door.file >= 0 && !node_sit(&scribe.shared, scribe.door.file, scribe.launch->rank)) {
        door_close(&scribe.door);
        DIRECT_CALL(close, scribe.door.file);
    }
}

/* Sleeps like bell_wait(). While other ranks may still come, it only naps at the door. */
static void doze(_Atomic uint32_t *bell, uint32_t seen, int64_t deadline_ns)
{
    if (scribe.door.admitted + 1 == scribe.launch->local_ranks || scribe.node == &scribe.private ||
        (scribe.order != ORDER_NONE && now_ns() > scribe.began_ns + DOOR_OPEN_NS))
        door_close(&scribe.door);
    if (scribe.door.socket >= 0)
        door_serve(&scribe.door, DOOR_WATCH_MILLISECONDS);
    else
        bell_wait(bell, seen, deadline_ns);
}

static void answer(const struct node *node)
{
    struct member *self = node_self(node);
    uint32_t asked = self->asked;
    if (asked != self->answered) {
        usage_read(&node->ledger->head.usage);
        bell_set(&self->answered, asked);
    }
}

/* Returns whether any rank is still running, after noting the end of those that have died. */
static bool find_running(const struct node *node)
{
    bool has_running = false;
    for (unsigned seat = 0; seat < node_seats(node); seat++) {
        struct member *member = &node->board->members[seat];
        if (member->state != MEMBER_RUNNING || member->ended)
            continue;
        if (node_is_alive(node, seat))
            has_running = true;
        else
            member->ended = ticks_now();
    }
    return has_running;
}

static void call_roll(const struct node *node)
{
    unsigned seats = node_seats(node);
    for (unsigned seat = 0; seat < seats; seat++) {
        struct member *member = &node->board->members[seat];
        if (member->state == MEMBER_RUNNING && !member->ended) {
            member->asked++;
            bell_ring(&member->bell);
        }
    }
    answer(node);
    int64_t deadline = now_ns() + ANSWER_PATIENCE_NS;
    for (unsigned seat = 0; seat < seats; seat++) {
        struct member *member = &node->board->members[seat];
        for (uint32_t seen; (seen = member->answered) != member->asked;)
            if (seat == node->seat || !node_is_alive(node, seat) ||
                !bell_wait(&member->answered, seen, deadline))
                break;
    }
}

/* Many ranks may ask at once. A record that was begun after an event serves for it. */
static void write_record(const struct node *node, uint64_t news, bool even_if_running)
{
    while (!node_lock(node, MILLISECOND_NS))
        answer(node);
    struct board *board = node->board;
    if (board->news_written < news) {
        uint64_t latest = board->news;
        if (!find_running(node) || even_if_running) {
            call_roll(node);
            record_write(node, scribe.settings, scribe.launch);
            board->news_written = latest;
        }
    }
    node_unlock(node);
}

static int64_t next_snapshot(const struct node *node, bool is_first)
{
    const struct board *board = node->board;
    int local_ranks = scribe.launch->local_ranks;
    uint64_t per_record =
        node->file >= 0 && local_ranks > 0 ? (uint64_t)local_ranks : node_seats(node);
    struct schedule schedule = {.period_ns = scribe.settings->snapshot_ns,
                                .nodes = 1 + (uint64_t)(board->world_size - 1) / per_record,
                                .seed = hash_text(0, board->id)};
    int64_t next = schedule_next(&schedule, is_first ? 0 : now_ns() - scribe.began_ns);
    return next == NEVER ? NEVER : scribe.began_ns + next;
}

/* Writes a snapshot if that falls to this scribe. Returns when to look again. */
static int64_t keep_time(const struct node *node)
{
    struct board *board = node->board;
    int64_t due = board->due_ns;
    /* A rank may wait in MPI_Finalize for hours, and be killed there. */
    bool has_news = node_self(node)->state == MEMBER_RUNNING || board->news_written < scribe.news;
    if (due == NEVER || !has_news)
        return NEVER;
    if (due == 0) {
        if (atomic_compare_exchange_strong(&board->due_ns, &due, next_snapshot(node, true)))
            board->timekeeper = node->seat;
        return 0;
    }
    int64_t turn = due + (board->timekeeper == node->seat ? 0 : TAKE_OVER_NS);
    if (now_ns() < turn)
        return turn;
    if (atomic_compare_exchange_strong(&board->due_ns, &due, next_snapshot(node, false))) {
        board->timekeeper = node->seat;
        write_record(node, ++board->news, true);
    }
    return 0;
}

static void serve(const struct node *node)
{
    usage_begin();
    bell_set(&scribe.is_counting, true);
    while (scribe.order != ORDER_STOP) {
        uint32_t seen = node_self(node)->bell, requested = scribe.requested;
        answer(node);
        if (requested != scribe.served) {
            bool must_write = atomic_exchange(&scribe.must_write, false);
            write_record(node, scribe.news, must_write);
            bell_set(&scribe.served, requested);
        }
        int64_t wake_ns = keep_time(node);
        if (wake_ns > 0 && scribe.order != ORDER_STOP)
            doze(&node_self(node)->bell, seen, wake_ns);
    }
}

static void *scribe_main(void *unused)
{
    prctl(PR_SET_NAME, "mpicensus");
    background_leave_descriptors(scribe.settings->debug);
    take_seat();
    usage_open(scribe.counted_thread);
    bell_set(&scribe.is_seated, true);
    while (scribe.order == ORDER_NONE)
        doze(&scribe.order, ORDER_NONE, NEVER);
    if (scribe.order == ORDER_BEGIN)
        serve(scribe.node);
    usage_close();
    door_close(&scribe.door);
    if (scribe.shared.board)
        node_leave(&scribe.shared);
    return unused;
}

/* The program's side. */

bool scribe_start(const struct settings *settings, const struct launch *launch)
{
    scribe.settings = settings;
    scribe.launch = launch;
    scribe.counted_thread = (pid_t)syscall(SYS_gettid);
    return background_start(&scribe.thread, scribe_main);
}

static void wait_until_set(_Atomic uint32_t *flag, int64_t patience_ns)
{
    int64_t deadline = now_ns() + patience_ns;
    while (!*flag && bell_wait(flag, false, deadline))
        continue;
}

const struct node *scribe_enrol(int rank, int world_size)
{
    wait_until_set(&scribe.is_seated, SEAT_PATIENCE_NS);
    if (scribe.is_seated && scribe.shared.board && world_size > 1 &&
        node_enrol(&scribe.shared, rank, world_size)) {
        scribe.node = &scribe.shared;
    } else if (node_open_private(&scribe.private) &&
               node_enrol(&scribe.private, rank, world_size)) {
        scribe.node = &scribe.private;
        if (world_size > 1 && scribe.launch->local_ranks != 1)
            debug("rank %d cannot share memory with others, and has a record of its own", rank);
    }
    return scribe.node;
}

void scribe_begin(void)
{
    scribe.began_ns = now_ns();
    bell_set(&scribe.order, ORDER_BEGIN);
    if (usage_has_events())
        wait_until_set(&scribe.is_counting, ANSWER_PATIENCE_NS);
    struct ledger_head *head = &scribe.node->ledger->head;
    head->started_us = clock_ns(CLOCK_REALTIME) / MICROSECOND_NS;
    head->started = ticks_now();
    node_self(scribe.node)->state = MEMBER_RUNNING;
    bell_ring(&node_self(scribe.node)->bell);
}

void scribe_announce(enum member_state state)
{
    struct member *self = node_self(scribe.node);
    self->asked++;
    if (state == MEMBER_RUNNING) {
        self->state = state;
        self->ended = 0;
    } else {
        self->ended = ticks_now();
        self->state = state;
    }
    scribe.news = ++scribe.node->board->news;
    bell_ring(&self->bell);
}

/* Beyond a burst, a program gets one record a second. Returns false if this one is put off. */
static bool spend_budget(struct board *board)
{
    int64_t now = now_ns();
    if (scribe.budget_ns < now + WRITES_IN_A_BURST * SECOND_NS) {
        scribe.budget_ns = (scribe.budget_ns > now ? scribe.budget_ns : now) + SECOND_NS;
        return true;
    }
    if (board->due_ns > now + SECOND_NS) {
        board->due_ns = now + SECOND_NS;
        bell_ring(&node_self(scribe.node)->bell);
    }
    return false;
}

void scribe_write(enum urgency urgency)
{
    if (urgency == WRITE_SOON) {
        if (!spend_budget(scribe.node->board))
            return;
        scribe.news = ++scribe.node->board->news;
    }
    if (urgency != WRITE_IF_LAST)
        scribe.must_write = true;
    uint32_t request = ++scribe.requested;
    bell_ring(&node_self(scribe.node)->bell);

    /* A scribe that has once kept the program waiting in vain is not waited for until it is back.
     */
    static _Atomic uint32_t given_up_on;
    int64_t deadline = now_ns() + WRITE_PATIENCE_NS;
    for (uint32_t seen; (seen = scribe.served) < request && seen >= given_up_on;)
        if (!bell_wait(&scribe.served, seen, deadline)) {
            debug("the record takes too long to write; going on without it");
            given_up_on = request;
        }
}

void scribe_stop(void)
{
    bell_set(&scribe.order, ORDER_STOP);
    if (scribe.node)
        bell_ring(&node_self(scribe.node)->bell);
    int64_t until = clock_ns(CLOCK_REALTIME) + STOP_PATIENCE_NS;
    if (pthread_timedjoin_np(scribe.thread, NULL,
                             &(struct timespec){until / SECOND_NS, until % SECOND_NS}))
        pthread_detach(scribe.thread);
}
