/* Who was told what, and the messages that have yet to go: a SQLite file beside the census.
 *
 * A message is queued first, and marked as sending just before its first byte leaves. So whenever
 * the program is killed, each message is either still queued or never sent again. */
#pragma once

#include "base/config.h"
#include "db/db.h"
#include "reports/mail/message.h"

/* A writer keeps other writers out until it closes. Only DB_CREATE makes the file; to the other
 * modes, a missing one is an empty history. */
struct history *history_open(const struct config *config, enum db_mode mode, struct error *err);
/* Takes NULL. */
void history_close(struct history *history);

/* For the message's user and address. */
int history_cooldown(struct history *history, const struct message *message,
                     struct cooldown cooldown[RULE_COUNT], struct error *err);

/* Gives the survey the advice that was sent since then. */
int history_past_findings(struct history *history, int64_t since, struct survey *survey,
                          struct error *err);

/* Adds what earlier runs left unfinished: messages that are still queued, those that waited too
 * long as dropped, and those that a crash cut off as uncertain. */
int history_unfinished(struct history *history, struct messages *messages, struct error *err);

/* In one step: queues the new messages in place of their users' older ones, and stores the state of
 * those from the history that are no longer queued. */
int history_queue(struct history *history, struct messages *messages, struct error *err);

/* Stores the message's state, safely on disk. */
int history_update(struct history *history, const struct message *message, struct error *err);

/* `is_queued` says that the history still has the message's text. */
typedef bool message_test(void *context, const char *user, int64_t written, bool is_queued);

/* These count the messages that pass the test, and delete them with all their bytes. */
int history_count(struct history *history, message_test *test, void *context, int64_t *count,
                  struct error *err);
int history_remove(struct history *history, message_test *test, void *context, struct error *err);
