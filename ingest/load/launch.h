/* Joins new parts with each other and with the stored runs.
 *
 * The stored runs that a new part touches are taken apart again and matched together with it. So
 * the outcome is that of a load of all at once, in whatever order the parts come. */
#pragma once

#include "ingest/load/transaction.h"

/* `held` are parts with the same owner and launch. It writes the runs that are ready, and takes the
 * `file` of each part that need not be held any longer. */
int launch_load(struct transaction *transaction, struct parts held, struct error *err);
