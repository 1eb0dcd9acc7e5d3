/* Small readers of the environment and of files. None uses stdio, whose streams are the program's.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NULL if the variable is unset or empty. */
const char *env_text(const char *name);

/* A whole number from 0 to INT_MAX, or -1 if the variable holds anything else. */
int env_number(const char *name);

/* The same for any text, or NULL. */
int number_of(const char *text);

/* Up to `limit` bytes of a regular file, with a NUL after them, for the caller to free. NULL if it
 * cannot be read. `length` may be NULL. */
char *small_file_read(const char *path, size_t limit, size_t *length);

/* Moves a new descriptor off 0, 1 and 2, which the program may have closed and still write to. */
int descriptor_lift(int descriptor);

/* The largest file that may be written without SIGXFSZ. */
uint64_t file_size_limit(void);

/* What follows the last slash. */
const char *path_last_part(const char *path);

/* Folds text into a hash. */
uint64_t hash_text(uint64_t hash, const char *text);

/* Folds a number into a hash, so that each bit of both affects all bits of the result. */
uint64_t hash_number(uint64_t hash, uint64_t number);
