/* Who runs what. Each function returns text for the caller to free, or NULL if it is not known. */
#pragma once

#include <stddef.h>

/* The path of the executable, also if it has been deleted. */
char *program_executable(void);

/* The script or module, if `executable` is a Python interpreter. */
char *program_script(const char *executable);

/* The same from a command line, whose words each end in a NUL. It is never the text after -c. */
char *python_script_of(const char *words, size_t length);

/* The user's name from /etc/passwd, or else from the environment. The name service is not asked:
 * it loads libraries and can hang. */
char *program_user(void);
