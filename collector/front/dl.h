/* The dynamic linker's functions, for the preloaded library. Before glibc 2.34 they are in libdl,
 * which a process may lack. To depend on libdl would load it into every process of a job. */
#pragma once

#include <dlfcn.h>

#define DL_FUNCTIONS(X) X(addr) X(addr1) X(close) X(error) X(info) X(open) X(sym)

extern __attribute__((visibility("hidden"))) struct dl {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member */
#define DL_MEMBER(name) __typeof__(dl##name) *name;
    DL_FUNCTIONS(DL_MEMBER)
#undef DL_MEMBER
} dl;

/* Call before using `dl`. With a C library other than glibc, `addr1` and `info` may stay NULL. */
void dl_prepare(void);
