/* Who was told what, and the messages that have yet to go: a SQLite file beside the census.
 *
 * A message is queued first, and marked as sending just before its first byte leaves. So whenever
 * the program is killed, each message is either still queued or never sent again. */
#pragma once

#include "base/config.h"
#include "reports/mail/letter.h"

/* A writer makes the file, and keeps other writers out until it closes. A reader takes a missing
 * file for an empty history. */
struct history *history_open(const struct config *config, bool writing, struct error *err);
/* Takes NULL. */
void history_close(struct history *history);

/* For the letter's user and address. */
int history_cooling(struct history *history, const struct letter *letter,
                    struct cooling cooling[RULE_COUNT], struct error *err);

/* Gives the survey the advice that was sent since then. */
int history_precedents(struct history *history, int64_t since, struct survey *survey,
                       struct error *err);

/* Adds what earlier runs left unfinished: letters that are still queued, those that waited too long
 * as dropped, and those that a crash cut off as uncertain. */
int history_unfinished(struct history *history, struct letters *letters, struct error *err);

/* In one step: queues the new letters in place of their users' older ones, and stores the state of
 * those from the history that are no longer queued. */
int history_queue(struct history *history, struct letters *letters, struct error *err);

/* Stores the letter's state, safely on disk. */
int history_update(struct history *history, const struct letter *letter, struct error *err);
