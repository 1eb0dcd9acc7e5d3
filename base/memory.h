/* Allocation that never returns NULL: out of memory, the program says so and exits with 1. That
 * loses nothing, because everything stored must survive a kill anyway. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Zeroed. */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

/* NULL stays NULL. */
char *mem_strdup(const char *string);
char *mem_strndup(const char *string, size_t length) __attribute__((returns_nonnull));
char *mem_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Gives room for element `count` of an array that only this function has grown, and zeroes it. */
void *mem_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Adds a zeroed element to `array`, which starts as NULL, and gives its address. */
#define MEM_APPEND(array, count)                                                                   \
    ((array) = mem_grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])
