/* Which folders in a spool may hold records. The collector, the forwarder, ingest, init and the
 * doctor all ask here.
 *
 * A spool may have the shard folders 00 to ff, each for the records whose id starts with its name.
 * Any user can make a folder or a link of such a name, and must not get other users' records by it.
 * The spool's sticky bit keeps users from replacing a shard after it was checked. */
#pragma once

#include "collector/common/direct.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { SHARD_DIGITS = 2, SHARD_COUNT = 256 };

/* Inside a container, and on NFS without a map of ids, all other users' files show this owner. */
enum { UNMAPPED_UID = 65534 };

/* Whether the spool has a shard for the first two characters of `name`: a real folder that belongs
 * to the spool's owner or to root. */
static inline bool shard_is_trusted(const char *spool, const char *name)
{
    char path[PATH_MAX];
    struct stat top, shard;
    if (strspn(name, "0123456789abcdef") < SHARD_DIGITS ||
        snprintf(path, sizeof path, "%s/%.*s", spool, SHARD_DIGITS, name) >= PATH_MAX ||
        DIRECT_CALL(newfstatat, AT_FDCWD, path, &shard, AT_SYMLINK_NOFOLLOW) != 0 ||
        DIRECT_CALL(newfstatat, AT_FDCWD, spool, &top, 0) != 0)
        return false;
    bool owner_is_known = shard.st_uid != UNMAPPED_UID || geteuid() == UNMAPPED_UID;
    return S_ISDIR(shard.st_mode) && owner_is_known &&
           (shard.st_uid == top.st_uid || shard.st_uid == 0);
}
