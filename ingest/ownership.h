/* Files and folders that the daemon's account can go on using, even if root made them with a
 * command of its own: what root makes goes to the owner of the folder that holds it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Opens for reading and writing, and follows no link. Returns -1 with errno set. */
int owned_open(const char *path, mode_t mode);

/* Makes an empty file, unless there is one. Returns whether it did. */
bool owned_file(const char *path, mode_t mode);

/* Makes the folder and its parents, unless it exists. */
int owned_folder(const char *path, mode_t mode, struct error *err);
