#include "db/jobs.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "db/join.h"

/* Records with no time in common are of one attempt only if they lie this close together. */
enum { NEAR_SECONDS = 90 * SECONDS_PER_DAY };

/* The columns, in the order of db/jobs.sql. Those up to ENDED tell attempts apart. */
enum number {
    CLUSTER,
    USER,
    SUBMITTED,
    STARTED,
    ENDED,
    PROJECT,
    PARTITION,
    SECONDS,
    NODES,
    CORES,
    SYNTHETIC,
    NUMBERS
};
enum word { JOB_ID, NAME, STATE, STEP_NAME, TASK, LEADER, WORDS };
enum { CORE_HOURS_PLACE = NUMBERS + WORDS + 1, ROW_PLACE };

struct job_row {
    int64_t number[NUMBERS];
    const char *word[WORDS];
};

struct job_record job_record_blank(void)
{
    return (struct job_record){.submitted = JOB_UNKNOWN,
                               .started = JOB_UNKNOWN,
                               .ended = JOB_UNKNOWN,
                               .seconds = JOB_UNKNOWN,
                               .nodes = JOB_UNKNOWN,
                               .cores = JOB_UNKNOWN};
}

static bool knows(const struct job_row *job, enum number column)
{
    return job->number[column] != JOB_UNKNOWN;
}

static int name_row(struct store *store, const char *text, int64_t *row, struct error *err)
{
    *row = JOB_UNKNOWN;
    return text ? store_name(store, text, row, err) : 0;
}

static int row_from_record(struct store *store, const struct job_record *record,
                           struct job_row *job, struct error *err)
{
    *job = (struct job_row){.number = {[SUBMITTED] = record->submitted,
                                       [STARTED] = record->started,
                                       [ENDED] = record->ended,
                                       [SECONDS] = record->seconds,
                                       [NODES] = record->nodes,
                                       [CORES] = record->cores,
                                       [SYNTHETIC] = record->synthetic},
                            .word = {[JOB_ID] = record->job_id,
                                     [NAME] = record->name,
                                     [STATE] = record->state,
                                     [STEP_NAME] = record->step_name,
                                     [TASK] = record->task,
                                     [LEADER] = record->leader}};
    if (name_row(store, record->cluster, &job->number[CLUSTER], err) < 0 ||
        name_row(store, record->user, &job->number[USER], err) < 0 ||
        name_row(store, record->project, &job->number[PROJECT], err) < 0)
        return -1;
    return name_row(store, record->partition, &job->number[PARTITION], err);
}

static int64_t column_or_unknown(sqlite3_stmt *row, int column)
{
    bool null = sqlite3_column_type(row, column) == SQLITE_NULL;
    return null ? JOB_UNKNOWN : sqlite3_column_int64(row, column);
}

static bool agree(const struct job_row *a, const struct job_row *b, enum number column)
{
    return knows(a, column) && a->number[column] == b->number[column];
}

static bool differ(const struct job_row *a, const struct job_row *b, enum number column)
{
    return knows(a, column) && knows(b, column) && a->number[column] != b->number[column];
}

static int64_t latest_time(const struct job_row *job)
{
    return job->number[knows(job, ENDED) ? ENDED : knows(job, STARTED) ? STARTED : SUBMITTED];
}

/* Whether `later` was submitted after `earlier` began, or began after it ended. */
static bool follows(const struct job_row *later, const struct job_row *earlier)
{
    if (knows(earlier, STARTED) && later->number[SUBMITTED] > earlier->number[STARTED])
        return true;
    return knows(earlier, STARTED) && knows(earlier, ENDED) &&
           later->number[STARTED] >= earlier->number[ENDED];
}

/* 0 for different attempts, and more the more they agree. Two records of one submission may differ
 * in their start, because Slurm moves it once the nodes have booted. */
static int likeness(const struct job_row *a, const struct job_row *b)
{
    if (differ(a, b, CLUSTER) || differ(a, b, SUBMITTED) ||
        (differ(a, b, USER) && !agree(a, b, CLUSTER)))
        return 0;
    if (differ(a, b, STARTED) && !agree(a, b, SUBMITTED))
        return 0;
    if (!agree(a, b, STARTED) && (follows(a, b) || follows(b, a)))
        return 0;
    int times = 2 * agree(a, b, STARTED) + agree(a, b, SUBMITTED);
    bool dated = latest_time(a) != JOB_UNKNOWN && latest_time(b) != JOB_UNKNOWN;
    if (!times && dated && llabs(latest_time(a) - latest_time(b)) > NEAR_SECONDS)
        return 0;
    return 1 + 2 * times + (a->number[CLUSTER] == b->number[CLUSTER]);
}

/* Leaves `found` as it is if no row of the statement is of the same attempt. */
static int find_attempt(struct db *db, const char *statement, const char *id,
                        const struct job_row *job, int64_t *found, struct error *err)
{
    sqlite3_stmt *rows = db_query(db, err, statement, "s", id);
    int best = 0;
    int result;
    while ((result = db_step(db, rows, err)) > 0) {
        struct job_row stored = {0};
        for (int column = 0; column <= ENDED; column++)
            stored.number[column] = column_or_unknown(rows, column + 1);
        int score = likeness(job, &stored);
        if (score > best) {
            best = score;
            *found = sqlite3_column_int64(rows, 0);
        }
    }
    return result;
}

/* How much of the job's life a record saw. */
enum stage { WAITING, DELETION_ASKED, RUNNING, ENDED_UNSTARTED, FINISHED };

static enum stage stage_of(const struct job_row *job)
{
    if (knows(job, STARTED))
        return knows(job, ENDED) ? FINISHED : RUNNING;
    if (!knows(job, ENDED))
        return WAITING;
    return knows(job, SUBMITTED) ? ENDED_UNSTARTED : DELETION_ASKED;
}

static bool is_older(const struct job_row *job, const struct job_row *other)
{
    if (stage_of(job) == RUNNING && stage_of(other) == RUNNING)
        return job->number[SECONDS] < other->number[SECONDS];
    return stage_of(job) < stage_of(other);
}

static bool same_word(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static struct job_row merge(const struct job_row *newer, const struct job_row *older)
{
    struct job_row job = *newer;
    for (int column = 0; column < NUMBERS; column++) {
        bool is_timing = column == STARTED || column == ENDED || column == SECONDS;
        bool is_size = column == NODES || column == CORES;
        if (!knows(&job, column) && !is_timing && (!is_size || knows(newer, STARTED)))
            job.number[column] = older->number[column];
    }
    job.number[SYNTHETIC] |= older->number[SYNTHETIC];
    for (int column = 0; column < WORDS; column++)
        if (!job.word[column] && (column != STATE || stage_of(newer) == stage_of(older)))
            job.word[column] = older->word[column];
    /* A file without raw ids calls a task by its other id. */
    if (same_word(newer->word[JOB_ID], newer->word[TASK]))
        job.word[JOB_ID] = older->word[JOB_ID];
    /* This is Slurm's name for a job whose own has not reached the accounts yet. */
    if (same_word(newer->word[NAME], "allocation") && older->word[NAME])
        job.word[NAME] = older->word[NAME];
    return job;
}

static bool same_row(const struct job_row *a, const struct job_row *b)
{
    for (int column = 0; column < WORDS; column++)
        if (!same_word(a->word[column], b->word[column]))
            return false;
    return memcmp(a->number, b->number, sizeof a->number) == 0;
}

static int make_pending(struct db *db, const struct job_row *job, struct error *err)
{
    const char *id = job->word[JOB_ID];
    int64_t unused;
    int wanted = 1;
    if (!job->word[LEADER])
        wanted = db_integer(db, db_query(db, err, "db/jobs.sql#has_runs", "ss", id, JOIN_REFUSED),
                            &unused, err);
    if (wanted <= 0)
        return wanted;
    return db_finish(db, db_query(db, err, "db/jobs.sql#make_pending", "s", id), err);
}

/* Inserts it if `row` is 0. */
static int write_job(struct db *db, const struct job_row *job, int64_t row, struct error *err)
{
    sqlite3_stmt *write = db_statement(db, row ? "db/jobs.sql#update" : "db/jobs.sql#insert", err);
    if (!write)
        return -1;
    for (int column = 0; column < NUMBERS; column++)
        if (knows(job, column))
            sqlite3_bind_int64(write, column + 1, job->number[column]);
    for (int column = 0; column < WORDS; column++)
        if (job->word[column])
            sqlite3_bind_text(write, NUMBERS + column + 1, job->word[column], -1, SQLITE_STATIC);
    double core_seconds = (double)job->number[CORES] * (double)job->number[SECONDS];
    if (!knows(job, STARTED))
        sqlite3_bind_double(write, CORE_HOURS_PLACE, 0);
    else if (knows(job, CORES) && knows(job, SECONDS))
        sqlite3_bind_double(write, CORE_HOURS_PLACE, core_seconds / SECONDS_PER_HOUR);
    if (row)
        sqlite3_bind_int64(write, ROW_PLACE, row);
    return db_finish(db, write, err) < 0 ? -1 : make_pending(db, job, err);
}

static int update_job(struct db *db, const struct job_row *job, int64_t row,
                      enum job_outcome *outcome, struct error *err)
{
    sqlite3_stmt *read = db_query(db, err, "db/jobs.sql#read", "l", row);
    if (db_step(db, read, err) < 0)
        return -1;
    struct job_row stored;
    for (int column = 0; column < NUMBERS; column++)
        stored.number[column] = column_or_unknown(read, column);
    /* The text lasts until `read` is reset: SQLite has copied it out of the page. */
    for (int column = 0; column < WORDS; column++)
        stored.word[column] = db_column_text(read, NUMBERS + column);

    struct job_row merged = is_older(job, &stored) ? merge(&stored, job) : merge(job, &stored);
    *outcome = same_row(&merged, &stored) ? JOB_UNCHANGED : JOB_UPDATED;
    int result = *outcome == JOB_UPDATED ? write_job(db, &merged, row, err) : 0;
    sqlite3_reset(read);
    return result;
}

int jobs_store(struct store *store, const struct job_record *record, enum job_outcome *outcome,
               struct error *err)
{
    struct db *db = store->db;
    struct job_row job;
    int64_t row = 0;
    if (row_from_record(store, record, &job, err) < 0 ||
        find_attempt(db, "db/jobs.sql#attempts", record->job_id, &job, &row, err) < 0)
        return -1;
    if (!row && record->task &&
        find_attempt(db, "db/jobs.sql#attempts_of_task", record->task, &job, &row, err) < 0)
        return -1;
    *outcome = JOB_ADDED;
    return row ? update_job(db, &job, row, outcome, err) : write_job(db, &job, 0, err);
}
