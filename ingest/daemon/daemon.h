/* Runs ingest as a process: once, or until it is told to stop. Both take over SIGTERM and SIGINT,
 * on which they commit what is read and return. */
#pragma once

#include "base/config.h"

/* Loads what is there, and prints a summary on stdout. */
int daemon_run_once(const struct config *config, struct error *err);

/* Gives the settings anew, after which the old ones are no longer used; or NULL. */
typedef const struct config *config_reloader(void *context, struct error *err);

/* Polls the spools, and calls `reload` on SIGHUP. It fails only at the start: later trouble is said
 * on stderr, and it tries again. */
int daemon_run(const struct config *config, config_reloader *reload, void *context,
               struct error *err);
