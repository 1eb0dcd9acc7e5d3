/* From the spools to the archive and the database, one pass at a time. */
#pragma once

#include <signal.h>

#include "base/config.h"
#include "base/text.h"

/* Copies the settings and checks them. It changes nothing on disk. */
struct ingest *ingest_new(const struct config *config, struct error *err);
/* Takes NULL. */
void ingest_free(struct ingest *ingest);

/* Call it before every pass. At first, and after a failure, it takes the lock, makes the database
 * if it is missing, and lets that catch up with the archive. While `*stop` is set, this and a pass
 * end as soon as they safely can. */
int ingest_open(struct ingest *ingest, const volatile sig_atomic_t *stop, struct error *err);

/* Opens the spools, and again those whose folder was replaced. Every pass does so. A failure leaves
 * the others open. */
int ingest_open_spools(struct ingest *ingest, struct error *err);

enum pass_kind {
    PASS_ONCE,  /* takes all that is there */
    PASS_DAEMON /* leaves a file that may still be written, and ends early to look for others */
};

/* Returns 1 if files are left for another pass, and else 0. After a failure nothing is lost, and
 * the next pass starts anew. A spool that cannot be used fails the pass, after the others. */
int ingest_pass(struct ingest *ingest, enum pass_kind kind, struct error *err);

/* Appends a line on what was done since the last call. Returns false if that was nothing. */
bool ingest_summary(struct ingest *ingest, GString *out);
