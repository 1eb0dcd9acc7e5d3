/* The collector's site file, as far as setting a site up needs it. */
#pragma once

#include "base/error.h"

/* It lies beside the configuration, and so does the roll-out file. The caller frees the path. */
char *collector_conf_path(const char *config_path);
char *collector_conf_rollout_path(const char *config_path);

/* The last value of the key, which the caller frees; NULL if the key or the file is missing. */
char *collector_conf_value(const char *path, const char *key);

/* Names the spool in the file and returns 1, or returns 0 if the file names one already. */
int collector_conf_offer_spool(const char *path, const char *spool, struct error *err);
