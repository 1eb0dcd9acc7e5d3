/* Included first in every file of the collector: see collector/libc.txt.
 * From glibc 2.38, the headers would rename strtol() and its kin to symbols of that version. */
#pragma once

#include <features.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): they are glibc's */
#undef __GLIBC_USE_C2X_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C23_STRTOL 0
/* NOLINTEND(bugprone-reserved-identifier) */
