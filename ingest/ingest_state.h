/* For ingest's own files. */
#pragma once

#include "ingest/ingest.h"
#include "ingest/intake.h"

struct source {
    char *path;
    struct spool *spool; /* NULL while it cannot be used */
    bool recovered;      /* the loader has what an earlier ingest claimed */
};

struct ingest {
    /* From the settings. */
    char *db_path, *cluster;
    double settle_seconds;
    struct source *sources;
    size_t source_count;
    struct apps *apps;
    struct archive *archive;
    struct quarantine quarantine;
    struct copies *copies;

    const volatile sig_atomic_t *stop;
    int lock;
    struct ledger *ledger; /* NULL while it is closed, like the intake's loader and stash */
    struct intake intake;
    struct load_counts counts;
    int64_t newer_said;
};

/* Lets go of the database and of all that is held. ingest_open() starts anew. */
void ingest_close(struct ingest *ingest);
