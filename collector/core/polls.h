/* Timing a long series of empty polls by sample. Every poll is counted.
 *
 * Once polls have come up empty in quick succession for a while, a window of them goes untimed, and
 * the timed poll that closes the window stands for them. The window's length is known, which bounds
 * the estimate. A window that lasts longer than it should holds something that nobody saw: a slow
 * poll, the program's own work, or an interruption. If that is short, the samples stand for it and
 * it only adds to their variance, which shorter windows keep in bounds. If it is long, or part of a
 * burst of slow polls, every poll is timed for so long that such windows stay a small part of the
 * run. While a large transfer is under way, any poll may be the slow one that moves the data, so
 * none goes untimed.
 *
 * A poll may take less time than the collector spends on it. That time is MPI's too, or a loop that
 * does nothing but poll would seem to spend half of its time outside MPI. */
#pragma once

#include "collector/core/call.h"

/* Call once, before any poll. `reading_ticks` is the cost of reading the clock. */
void polls_prepare(struct rate rate, uint64_t reading_ticks, bool may_sample);

/* A large transfer has begun, or has ended. */
void polls_hold(struct thread *self);
void polls_release(void);

/* The thread has ended, and another may take up its tally. */
void polls_hand_over(struct polls *polls);

void polls_after_timed(struct thread *self, unsigned function, uint64_t start, uint64_t end,
                       bool was_empty);
void polls_after_untimed_find(struct thread *self, unsigned function, uint64_t now);

HOT struct call poll_start(struct thread *self, ticket way)
{
    struct call call = call_count(self, way, MODE_BLOCKING);
    if (likely(self->polls.skip))
        self->polls.skip--;
    else
        call_take_off(&call);
    return call;
}

/* The same where `polls.skip` is known not to be 0. */
HOT struct call poll_skip(struct thread *self, ticket way)
{
    self->polls.skip--;
    return call_count(self, way, MODE_BLOCKING);
}

HOT void poll_stop(struct call *call, bool was_empty)
{
    if (call->start) {
        uint64_t end = call_stop(call);
        polls_after_timed(call->self, call->function, call->start, end, was_empty);
    } else if (unlikely(!was_empty)) {
        polls_after_untimed_find(call->self, call->function, ticks_now());
    }
    call->has_stopped = true;
}
