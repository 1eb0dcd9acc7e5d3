/* The files that wait in the spools, in the order in which to read them.
 *
 * Owners take turns, so that one user's flood does not hold up the others. Each owner's files come
 * oldest first, which keeps the parts of a run together. Memory is bounded: past a limit, only
 * owners with few files get more, and the rest must be found by another scan. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct waiting_file {
    int64_t modified_ns;
    uint16_t spool;
    char name[];
};

struct backlog *backlog_new(void);
void backlog_free(struct backlog *backlog);

/* All must be added before the first is taken. */
void backlog_add(struct backlog *backlog, uint16_t spool, const char *name,
                 const struct stat *status);
/* With those that found no room. */
int64_t backlog_count(const struct backlog *backlog);
bool backlog_has_all(const struct backlog *backlog);

/* NULL at the end. The file lasts as long as the backlog. */
const struct waiting_file *backlog_take(struct backlog *backlog);
/* Counts the bytes of the file last taken against its owner's turn. */
void backlog_charge(struct backlog *backlog, int64_t bytes);

/* Whether this owner has files that are not taken yet. */
bool backlog_has_owner(const struct backlog *backlog, uid_t uid);
