/* Growing arrays that keep their element type, which GArray does not. All other memory comes from
 * GLib, which ends the program when there is none left. That loses nothing, because everything
 * stored must survive a kill anyway. free() and g_free() are the same. */
#pragma once

#include <glib.h>
#include <stdlib.h>

#include "base/error.h"

/* Gives room for element `count` of an array that only this function has grown, and zeroes it. */
void *mem_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds a zeroed element to `array`, which starts as NULL, and gives its address. */
#define MEM_APPEND(array, count)                                                                   \
    ((array) = mem_grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])
