#include "ingest/load/launch.h"

#include <string.h>

#include "base/map.h"
#include "model/match.h"

struct stored_run {
    char id[RUN_ID_LENGTH + 1];
    struct parts parts;
    bool ambiguous;
    const struct parts *match; /* the one that has its parts */
    bool rewritten, id_taken;
};

struct launch {
    struct transaction *transaction;
    struct parts held;
    struct map stored; /* from a run's row to its struct stored_run */
    struct map newest; /* from a record's id to the struct part * of its newest snapshot */
    bool is_waiting;   /* nothing can be written yet */
    bool split;        /* the parts of a stored run have turned out not to belong together */
};

static void drop_duplicate(struct launch *launch, struct part *part)
{
    launch->transaction->counts.duplicates++;
    transaction_delete_file(launch->transaction, part);
}

static void keep_newest_snapshots(struct launch *launch)
{
    for (size_t i = 0; i < launch->held.count; i++) {
        struct part *part = launch->held.at[i];
        struct part **newest = map_add(&launch->newest, part->id, RECORD_ID_LENGTH, NULL);
        part->run = NULL;
        if (*newest && (*newest)->sequence >= part->sequence) {
            drop_duplicate(launch, part);
            continue;
        }
        if (*newest)
            drop_duplicate(launch, *newest);
        *newest = part;
    }
}

static int find_stored_runs(struct launch *launch, struct part *part, struct error *err)
{
    struct run_index *index = launch->transaction->to->index;
    int64_t row;
    int64_t sequence;
    int found = run_index_find_part(index, part, &row, &sequence, err);
    if (found < 0)
        return -1;
    if (found && sequence >= part->sequence) {
        drop_duplicate(launch, part);
        *(struct part **)map_find(&launch->newest, part->id, RECORD_ID_LENGTH) = NULL;
        return 0;
    }
    if (found)
        map_add(&launch->stored, &row, sizeof row, NULL);
    return part_is_whole(part) ? 0 : run_index_find_near(index, part, &launch->stored, err);
}

/* Without the log, the new parts could neither update their run nor be loaded beside it. */
static void refuse_held(struct launch *launch, const struct error *cause)
{
    for (size_t i = 0; i < launch->held.count; i++) {
        struct part *part = launch->held.at[i];
        if (part->file)
            quarantine_put(launch->transaction->to->quarantine, part->file, REFUSED_LOG_MISSING,
                           cause->text);
        free(part->file);
        part->file = NULL;
    }
}

/* Returns 1 if the archive lacks the log, and then `err` says why. */
static int fetch_stored_run(struct launch *launch, int64_t row, struct stored_run *run,
                            struct error *err)
{
    struct transaction *transaction = launch->transaction;
    int64_t place;
    int found = run_index_find_log(transaction->to->index, row, launch->held.at[0]->user, run->id,
                                   &place, err);
    if (found <= 0)
        return found;
    int result = transaction_read(transaction, run->id, place, &run->parts, err);
    if (result != 0)
        return result;
    run->ambiguous = run->parts.at[0]->ambiguous;
    for (size_t i = 0; i < run->parts.count; i++) {
        struct part *part = run->parts.at[i];
        struct part **newest = map_add(&launch->newest, part->id, RECORD_ID_LENGTH, NULL);
        if (!*newest)
            *newest = part;
        (*newest)->run = run;
        (*newest)->ambiguous |= part->ambiguous;
    }
    return 0;
}

static bool is_settled(struct parts match)
{
    for (size_t i = 0; i < match.count; i++)
        if (match.at[i]->file && !match.at[i]->settled)
            return false;
    return true;
}

/* Whether the new parts could make a run ready. If not, the stored runs need not be read. */
static bool has_ready_parts(const struct launch *launch)
{
    struct parts fresh = {0};
    for (size_t i = 0; i < launch->held.count; i++)
        if (launch->held.at[i]->file)
            parts_add(&fresh, launch->held.at[i]);
    struct matches matches = match_parts(fresh);
    bool is_ready = false;
    for (size_t i = 0; i < matches.count; i++) {
        bool is_finalised = true;
        for (size_t k = 0; k < matches.at[i].count; k++)
            is_finalised &= matches.at[i].at[k]->finalised;
        is_ready |= is_finalised || is_settled(matches.at[i]);
    }
    free(matches.at);
    free(fresh.at);
    return is_ready;
}

/* This comes first, as a look-up would store the user's name again. Only a removed run's id has to
 * wait until its parts are matched. */
static int drop_forgotten(struct launch *launch, struct error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < launch->held.count; i++) {
        struct part *part = launch->held.at[i];
        struct log log = {.owner = {part->user, part->cluster}, .parts = {&part, 1}};
        int dropped = transaction_drop_forgotten(launch->transaction, &log, err);
        if (dropped < 0)
            return -1;
        if (!dropped)
            launch->held.at[kept++] = part;
    }
    launch->held.count = kept;
    return 0;
}

static int gather(struct launch *launch, struct error *err)
{
    if (drop_forgotten(launch, err) < 0)
        return -1;
    keep_newest_snapshots(launch);
    int result = 0;
    for (size_t i = 0; i < launch->held.count && result == 0; i++)
        if (launch->held.at[i]->file)
            result = find_stored_runs(launch, launch->held.at[i], err);
    launch->is_waiting = launch->stored.count > 0 && !has_ready_parts(launch);
    for (size_t i = 0; i < launch->stored.count && result == 0 && !launch->is_waiting; i++)
        result = fetch_stored_run(launch, *(const int64_t *)map_key_at(&launch->stored, i),
                                  map_value_at(&launch->stored, i), err);
    return result;
}

static void find_splits(struct launch *launch, const struct parts *match)
{
    for (size_t i = 0; i < match->count; i++) {
        struct stored_run *run = match->at[i]->run;
        if (!run)
            continue;
        launch->split |= run->match && run->match != match;
        run->match = match;
    }
}

static bool is_unchanged(struct parts match)
{
    const struct stored_run *run = match.at[0]->run;
    for (size_t i = 0; i < match.count; i++)
        if (match.at[i]->file || match.at[i]->run != run)
            return false;
    return match.count == run->parts.count && match.at[0]->ambiguous == run->ambiguous;
}

/* A run keeps the id that it has. */
static int choose_id(struct launch *launch, struct log *log, struct error *err)
{
    for (size_t i = 0; i < log->parts.count; i++) {
        struct stored_run *run = log->parts.at[i]->run;
        if (run && !run->id_taken && !*log->run_id) {
            memcpy(log->run_id, run->id, sizeof run->id);
            run->id_taken = true;
        }
        if (run)
            run->rewritten = true;
    }
    int taken = !*log->run_id;
    for (unsigned attempt = 0; taken > 0; attempt++) {
        match_run_id(log->parts, attempt, log->run_id);
        taken = run_index_has_run(launch->transaction->to->index, log->run_id, err);
    }
    return taken;
}

static int write_log(struct launch *launch, struct log *log, struct error *err)
{
    if (transaction_write(launch->transaction, log, err) < 0)
        return -1;
    if (launch->transaction->to->copies)
        copies_put(launch->transaction->to->copies, launch->held.at[0]->uid, log);
    return 0;
}

static int write_run(struct launch *launch, struct parts match, struct error *err)
{
    struct transaction *transaction = launch->transaction;
    struct log log = {.owner = {match.at[0]->user, match.at[0]->cluster}, .parts = match};
    if (choose_id(launch, &log, err) < 0)
        return -1;
    int dropped = transaction_drop_forgotten(transaction, &log, err);
    if (dropped != 0)
        return MIN(dropped, 0);
    if (write_log(launch, &log, err) < 0)
        return -1;
    transaction->counts.runs++;
    transaction->counts.partial += !match_is_complete(match);
    for (size_t i = 0; i < match.count; i++)
        if (match.at[i]->file)
            transaction_delete_file(transaction, match.at[i]);
    return 0;
}

/* A late part may show that two stored runs are one. */
static int withdraw_absorbed(struct launch *launch, struct error *err)
{
    for (size_t i = 0; i < launch->stored.count; i++) {
        const struct stored_run *run = map_value_at(&launch->stored, i);
        if (!run->rewritten || run->id_taken)
            continue;
        struct log log = {.owner = {launch->held.at[0]->user, NULL}};
        memcpy(log.run_id, run->id, sizeof run->id);
        if (write_log(launch, &log, err) < 0)
            return -1;
    }
    return 0;
}

static int match_and_write(struct launch *launch, struct error *err)
{
    struct parts all = {0};
    for (size_t i = 0; i < launch->newest.count; i++) {
        struct part *part = *(struct part **)map_value_at(&launch->newest, i);
        if (part)
            parts_add(&all, part);
    }
    struct matches matches = match_parts(all);
    for (size_t i = 0; i < matches.count; i++)
        find_splits(launch, &matches.at[i]);
    int result = 0;
    for (size_t i = 0; i < matches.count && result == 0; i++) {
        struct parts match = matches.at[i];
        bool ready = launch->split || match_is_complete(match) || is_settled(match);
        if (ready && !is_unchanged(match))
            result = write_run(launch, match, err);
    }
    free(matches.at);
    free(all.at);
    return result < 0 ? -1 : withdraw_absorbed(launch, err);
}

int launch_load(struct transaction *transaction, struct parts held, struct error *err)
{
    struct launch launch = {transaction,           held,  MAP_OF(struct stored_run),
                            MAP_OF(struct part *), false, false};
    int result = gather(&launch, err);
    if (result == 0 && !launch.is_waiting)
        result = match_and_write(&launch, err);
    else if (result > 0)
        refuse_held(&launch, err);
    for (size_t i = 0; i < launch.stored.count; i++)
        parts_free(&((struct stored_run *)map_value_at(&launch.stored, i))->parts);
    map_free(&launch.stored);
    map_free(&launch.newest);
    return result < 0 ? -1 : 0;
}
