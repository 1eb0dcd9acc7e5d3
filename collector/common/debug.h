/* The collector's only output on stderr. It is silent unless AP_DEBUG_LEVEL asks for it. */
#pragma once

#include <stdbool.h>

void debug_enable(bool enabled);

/* Writes one line. Keeps errno, which the format can name with %m. */
void debug(const char *format, ...) __attribute__((format(printf, 1, 2)));
