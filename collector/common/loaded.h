/* For the back ends: a look at a library that the program has loaded. */
#pragma once

/* A handle, for the caller to dlclose(), of the loaded library whose file name starts so, or NULL.
 * Unlike dlopen() with RTLD_NOLOAD, it searches no folders. */
void *object_if_loaded(const char *name);
