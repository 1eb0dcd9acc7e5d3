/* Takes one claimed file through its checks: to the loader, the quarantine, or aside to wait for a
 * newer release. */
#pragma once

#include "base/map.h"
#include "ingest/load/loader.h"
#include "ingest/spool/spool.h"

/* Start with the first three members set, and `users` as MAP_OF(char *). */
struct intake {
    struct loader *loader;
    const char *cluster; /* for records that name none */
    bool trust_user;
    struct map users; /* names by uid */
    GString *text;    /* of the last file */
    int64_t records, newer;
};

/* Takes over `path`. A bad file is no failure. */
int intake_file(struct intake *intake, const struct spool *spool, char *path, struct error *err);

/* Frees what it holds, and so forgets the users' names. It can be used again. */
void intake_end(struct intake *intake);
