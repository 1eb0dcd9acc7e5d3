/* A thread that the program cannot notice, and waiting for one with a deadline. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

/* Starts a thread with all signals blocked and a small stack. */
bool background_start(pthread_t *thread, void *(*run)(void *));

/* Gives the calling thread a table of descriptors of its own, empty but for stderr if that is to be
 * kept. From then on it takes no number that the program expects, works when the program has used
 * up all of its own, and holds nothing that the program could close or pass to a child. */
void background_leave_descriptors(bool keep_stderr);

/* Changes the word, which may be in shared memory, and wakes whoever waits on it. */
void futex_increment(_Atomic uint32_t *futex);
void futex_set(_Atomic uint32_t *futex, uint32_t value);

/* Sleeps while the word is `seen`, until a time on the monotonic clock. False if that has come. */
bool futex_wait(_Atomic uint32_t *futex, uint32_t seen, int64_t deadline_ns);
