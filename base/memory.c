#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("mpicensus: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *mem_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *mem_resize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

char *mem_strdup(const char *string)
{
    return string ? checked(strdup(string)) : NULL;
}

char *mem_strndup(const char *string, size_t length)
{
    return checked(strndup(string, length));
}

char *mem_printf(const char *format, ...)
{
    char *string;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&string, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : string);
}

/* The capacity is the next power of two, so it needs no field of its own. */
void *mem_grow(void *array, size_t count, size_t size)
{
    enum { LEAST = 8 };
    if (count == 0)
        array = mem_resize(array, LEAST, size);
    else if (count >= LEAST && (count & (count - 1)) == 0)
        array = mem_resize(array, 2 * count, size);
    memset((char *)array + count * size, 0, size);
    return array;
}
