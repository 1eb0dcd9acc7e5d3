#include "collector/common/debug.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LINE_BYTES = 1024 };

static bool is_enabled;

void debug_enable(bool enabled)
{
    is_enabled = enabled;
}

void debug(const char *format, ...)
{
    if (!is_enabled)
        return;
    int saved_errno = errno;
    char line[LINE_BYTES];
    size_t length = (size_t)snprintf(line, sizeof line, "mpicensus[%d]: ", (int)getpid());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved_errno;
}
