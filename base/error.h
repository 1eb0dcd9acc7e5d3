/* The one error convention. A function that can fail takes a `struct error *` last, and returns -1
 * or NULL after filling it. The text names the thing, the cause and, where it can, what to do. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

struct error {
    bool usage; /* the command line was wrong: exit with 2, not 1 */
    char text[1024];
};

void error_write(struct error *err, bool usage, const char *format, ...) PRINTF_LIKE(3);
void error_write_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_write_context(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline int error_result(void)
{
    return -1;
}

/* Each takes a printf format and gives -1, in a way that static analysis can follow. */
#define error_set(err, ...) (error_write(err, false, __VA_ARGS__), error_result())
#define error_usage(err, ...) (error_write(err, true, __VA_ARGS__), error_result())
/* Adds ": " and the text of errno. */
#define error_errno(err, ...) (error_write_errno(err, __VA_ARGS__), error_result())
/* Puts the words and ": " in front of what `err` says already. */
#define error_context(err, ...) (error_write_context(err, __VA_ARGS__), error_result())

/* Turns the error of reading an option's value into a usage error that names it. Gives -1. */
static inline int error_in_option(struct error *err, const char *name)
{
    err->usage = true;
    return error_context(err, "--%s", name);
}

/* Prints "mpicensus: " and one line to stderr, with control characters made harmless. */
void notice(const char *format, ...) PRINTF_LIKE(1);
