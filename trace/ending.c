#include "trace/ending.h"

#include <math.h>

#include "base/memory.h"
#include "trace/collectives.h"
#include "trace/messages.h"
#include "trace/operations.h"

/* A thread that was seen to poll this lately is still at it. */
#define POLLING_SECONDS 0.1

static void match_last_receives(struct replay *replay, int rank)
{
    g_autoptr(GPtrArray) active = operations_list_active(replay, rank);
    for (size_t i = 0; i < active->len; i++) {
        struct operation *operation = active->pdata[i];
        if (operation->kind == EVENT_RECEIVE)
            message_take_any(replay, operation);
    }
}

/* Returns whether the operation lacks a partner, and lists who that may be. */
static bool list_lacking(const struct operation *operation, GArray *ranks)
{
    g_array_set_size(ranks, 0);
    if (operation->kind == EVENT_COLLECTIVE) {
        collective_list_absent(operation, ranks);
        return ranks->len > 0;
    }
    if (operation->peer != ANY)
        g_array_append_vals(ranks, &(int){operation_peer(operation)}, 1);
    return operation->kind == EVENT_SEND ? operation->channel != NULL : !operation->message;
}

static enum wait_kind kind_of_wait(const struct operation *operation)
{
    return operation->kind == EVENT_COLLECTIVE ? WAIT_IN_COLLECTIVE
           : operation->kind == EVENT_SEND     ? WAIT_LATE_RECEIVER
                                               : WAIT_LATE_SENDER;
}

/* The trace does not say which requests a wait was given, so it may be for any of the rank's. */
static void report_stuck(struct replay *replay, const struct call *call)
{
    const struct observer *observer = &replay->observer;
    enum function_role role = call->function->role;
    bool is_for_requests = !call->begun->len && (role == ROLE_WAIT || role == ROLE_POLL);
    g_autoptr(GPtrArray) active = operations_list_active(replay, call->rank);
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
    const GPtrArray *operations = is_for_requests ? active : call->begun;
    struct wait *wait = wait_new(call);
    bool is_explained = false;
    for (size_t i = 0; i < operations->len; i++) {
        const struct operation *operation = operations->pdata[i];
        if ((is_for_requests && !operation->request) || !list_lacking(operation, ranks))
            continue;
        is_explained = true;
        wait_offer(wait, kind_of_wait(operation), call->left,
                   ranks->len ? g_array_index(ranks, int, 0) : ANY);
        if (observer->stuck)
            observer->stuck(observer->context, call, operation, ranks);
    }
    if (!is_explained && observer->stuck)
        observer->stuck(observer->context, call, NULL, ranks);
    wait_release(replay, wait);
}

static void end_thread(struct replay *replay, struct replay_thread *thread)
{
    const struct trace_rank *rank = &replay->trace->ranks[thread->call.rank];
    struct call call = thread->call;
    double end = fmax(trace_rank_end(replay->trace, call.rank), thread->time);
    double last_poll = trace_time(replay->trace, call.rank, rank->head.last_poll);
    /* A file may have events from after its head was written. */
    double looked = fmin(end, trace_time(replay->trace, call.rank, rank->head.written));
    bool is_poll = call.function && call.function->role == ROLE_POLL;
    bool is_polling = (is_poll || !call.function) && !isnan(thread->polled_from) &&
                      fmin(looked - last_poll, end - thread->time) < POLLING_SECONDS;
    call.left = is_poll ? CLAMP(last_poll, thread->time, end) : end;
    if (call.function && replay->observer.call && replay->ranks[call.rank].epoch % 2 == 0)
        replay->observer.call(replay->observer.context, &call);
    if (is_polling) {
        call.function = thread->poll;
        call.share = (thread->polled_seconds + (is_poll ? call.left - call.entered : 0)) /
                     fmax(end - thread->polled_from, DBL_MIN);
        call.entered = thread->polled_from;
        call.left = end;
    }
    if (call.function && (is_polling || !is_poll) && isinf(replay->matched_until) &&
        rank->head.state == RANK_RUNNING)
        report_stuck(replay, &call);
}

void ending_report(struct replay *replay)
{
    bool is_matching = isinf(replay->matched_until);
    for (int rank = 0; is_matching && rank < replay->trace->rank_count; rank++)
        match_last_receives(replay, rank);
    for (int rank = 0; rank < replay->trace->rank_count; rank++)
        for (size_t i = 0; i < replay->ranks[rank].thread_count; i++)
            end_thread(replay, replay->ranks[rank].threads[i]);
    messages_finish(replay, is_matching);
    collectives_finish(replay, is_matching);
}
