/* Timing tests and probes by sample, since a poll may take less time than reading the clock.
 *
 * Every poll is counted. Of a thread that makes n polls in 20 microseconds, one poll in n is timed,
 * at random, and stands for the others. While a large transfer is under way, any poll may be the
 * slow one that moves the data, so all are timed. */
#pragma once

#include "collector/core/call.h"

/* A transfer of this size or more stops the sampling of polls. */
enum { LARGE_TRANSFER_BYTES = 128 * 1024 };

/* Call once, before any poll. `reading_ticks` is the cost of reading the clock, and a poll passes
 * through `wrapper_count` wrappers. */
void polls_prepare(struct rate rate, uint64_t reading_ticks, unsigned wrapper_count,
                   bool may_sample);

/* A large transfer has begun, or has ended. */
void polls_hold(struct thread *self);
void polls_release(void);

/* Adds the time of the polls that this one stands for, and chooses the next one to be timed. */
void polls_after_timed(struct thread *self, unsigned function, uint64_t start, uint64_t end);

HOT struct call poll_start(struct thread *self, route_arg via)
{
    struct call call = call_count(self, via, MODE_BLOCKING);
    if (likely(self->polls.skip))
        self->polls.skip--;
    else
        call_start_clock(&call);
    return call;
}

/* The same where `polls.skip` is known not to be 0. */
HOT struct call poll_start_untimed(struct thread *self, route_arg via)
{
    self->polls.skip--;
    return call_count(self, via, MODE_BLOCKING);
}

HOT void poll_stop(struct call *call)
{
    if (call->start)
        polls_after_timed(call->self, call->function, call->start, call_stop(call));
    call->has_stopped = true;
}
