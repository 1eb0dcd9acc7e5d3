#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

static void append_cause(struct error *err, const char *cause)
{
    size_t used = strlen(err->text);
    snprintf(err->text + used, sizeof err->text - used, ": %s", cause);
}

void error_write(struct error *err, bool usage, const char *format, ...)
{
    struct error fresh = {.usage = usage}; /* an argument may be the old text */
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, args);
    va_end(args);
    *err = fresh;
}

void error_write_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->usage = false;
    append_cause(err, strerror(cause));
    errno = cause;
}

void error_write_context(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    append_cause(err, cause.text);
}

void notice(const char *format, ...)
{
    char line[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);

    g_autoptr(GString) safe = g_string_new(NULL);
    escape_terminal(safe, line);
    fprintf(stderr, "mpicensus: %s\n", safe->str);
}
