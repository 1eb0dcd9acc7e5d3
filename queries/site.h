/* A site's own queries: each NAME.sql in the folder query.folder holds one statement that reads.
 * Its first comment says what it answers. It sees the four views under the session's filter. */
#pragma once

#include "queries/session.h"

/* Adds a row of a name and its comment for each file that does not bear a built-in name. */
int site_list(const struct config *config, struct table *table, struct error *err);

/* The file's path, which the caller frees; NULL if there is no such query. */
char *site_find(const struct config *config, const char *name);

int site_run(struct session *session, const char *path, struct table *table, struct error *err);
