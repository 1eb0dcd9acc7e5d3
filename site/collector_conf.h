/* The nodes' two files of settings, as far as init and the doctor need them. */
#pragma once

#include "base/error.h"

#define COLLECTOR_CONF "collector.conf"
#define ROLLOUT_CONF "rollout.conf"

/* Both lie beside the service's configuration. The caller frees the path. */
char *collector_conf_path(const char *config_path, const char *name);

/* The last value of the key, which the caller frees; NULL if the key or the file is missing. */
char *collector_conf_value(const char *path, const char *key);

/* Names the spool in the file and returns 1, or returns 0 if the file names one already. */
int collector_conf_offer_spool(const char *path, const char *spool, struct error *err);
