#include "base/memory.h"

#include <string.h>

/* The capacity is the next power of two, so it needs no field of its own. */
void *mem_grow(void *array, size_t count, size_t size)
{
    enum { LEAST = 8 };
    if (count == 0)
        array = g_realloc_n(array, LEAST, size);
    else if (count >= LEAST && (count & (count - 1)) == 0)
        array = g_realloc_n(array, 2 * count, size);
    memset((char *)array + count * size, 0, size);
    return array;
}
