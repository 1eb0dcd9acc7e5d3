#include "reports/mail/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define SQL(name) "reports/mail/history.sql#" name

enum { LOCK_MODE = 0640 };

static const struct db_schema schema = {"mail history", "reports/mail/migrations/", 0x4d50494d};

/* A weekly job does not start to the second, and the clocks change: a week must still count as one.
 */
static const double cooldown_slack = 0.02;

struct history {
    struct db *db; /* NULL if there is no file to read */
    int lock;
    double cooldown_seconds, retry_seconds;
};

static int take_lock(struct history *history, const char *path, struct error *err)
{
    char *name = mem_printf("%s.lock", path);
    history->lock = open(name, O_RDONLY | O_CREAT | O_CLOEXEC, LOCK_MODE);
    int result = 0;
    if (history->lock < 0 || flock(history->lock, LOCK_EX | LOCK_NB) < 0)
        result = errno == EWOULDBLOCK
                     ? error_set(err, "another 'mpicensus feedback' is sending; it holds %s", name)
                     : error_errno(err, "cannot lock %s", name);
    free(name);
    return result;
}

struct history *history_open(const struct config *config, bool writing, struct error *err)
{
    struct history *history = mem_alloc(1, sizeof *history);
    *history = (struct history){NULL, -1, config_number(config, "mail.cooldown"),
                                config_number(config, "mail.retry")};
    char *path = config_beside_database(config, "mail.history", ".mail");
    bool absent = !writing && access(path, F_OK) < 0 && errno == ENOENT;
    if (!absent && (!writing || take_lock(history, path, err) == 0))
        history->db = db_open_schema(path, writing ? DB_CREATE : DB_READ, &schema, err);
    free(path);
    if (absent || history->db)
        return history;
    history_close(history);
    return NULL;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    db_close(history->db);
    if (history->lock >= 0)
        close(history->lock);
    free(history);
}

int history_cooling(struct history *history, const struct letter *letter,
                    struct cooling cooling[RULE_COUNT], struct error *err)
{
    memset(cooling, 0, RULE_COUNT * sizeof *cooling);
    if (!history->db)
        return 0;
    double since = clock_now() - history->cooldown_seconds * (1 - cooldown_slack);
    sqlite3_stmt *rows =
        db_query(history->db, err, SQL("cooling"), "ss", letter->user, letter->address);
    int result;
    while ((result = db_step(history->db, rows, err)) > 0) {
        const struct rule *rule = rule_find(db_column_text(rows, 0));
        if (rule)
            cooling[rule - rules] =
                (struct cooling){db_column_number(rows, 1) > since, sqlite3_column_int64(rows, 2)};
    }
    return result;
}

int history_precedents(struct history *history, int64_t since, struct survey *survey,
                       struct error *err)
{
    if (!history->db)
        return 0;
    sqlite3_stmt *rows = db_query(history->db, err, SQL("precedents"), "l", since);
    int result;
    while ((result = db_step(history->db, rows, err)) > 0) {
        const struct rule *rule = rule_find(db_column_text(rows, 2));
        if (rule)
            *MEM_APPEND(survey->precedents, survey->precedent_count) =
                (struct precedent){.user = mem_strdup(db_column_text(rows, 0)),
                                   .app = mem_strdup(db_column_text(rows, 1)),
                                   .rule = rule,
                                   .sent = sqlite3_column_int64(rows, 3),
                                   .share = db_column_number(rows, 4),
                                   .mpi_fraction = db_column_number(rows, 5)};
    }
    return result;
}

static int read_points(struct db *db, struct letter *letter, struct error *err)
{
    sqlite3_stmt *rows = db_query(db, err, SQL("findings"), "l", letter->row);
    int result;
    while ((result = db_step(db, rows, err)) > 0) {
        const struct rule *rule = rule_find(db_column_text(rows, 0));
        if (rule)
            *MEM_APPEND(letter->points, letter->point_count) = (struct point){
                rule, mem_strdup(db_column_text(rows, 1)), .core_hours = db_column_number(rows, 2)};
    }
    letter->told = letter->point_count;
    return result;
}

static void read_letter(const struct history *history, sqlite3_stmt *row, struct letter *letter)
{
    *letter = (struct letter){.row = sqlite3_column_int64(row, 0),
                              .user = mem_strdup(db_column_text(row, 1)),
                              .core_hours = db_column_number(row, 4),
                              .wording = {mem_strdup(db_column_text(row, 5)),
                                          mem_strdup(db_column_text(row, 6)),
                                          mem_strdup(db_column_text(row, 7))},
                              .address = mem_strdup(db_column_text(row, 8))};
    if (sqlite3_column_int(row, 3))
        letter_set_state(letter, LETTER_UNCERTAIN, "an earlier run ended while sending it");
    else if (db_column_number(row, 2) < clock_now() - history->retry_seconds)
        letter_set_state(letter, LETTER_DROPPED, "it could not be sent within mail.retry");
}

int history_unfinished(struct history *history, struct letters *letters, struct error *err)
{
    if (!history->db)
        return 0;
    sqlite3_stmt *rows = db_statement(history->db, SQL("unfinished"), err);
    int result;
    while ((result = db_step(history->db, rows, err)) > 0) {
        struct letter *letter = MEM_APPEND(letters->items, letters->count);
        read_letter(history, rows, letter);
        if (read_points(history->db, letter, err) < 0)
            return -1;
    }
    return result;
}

static int add_letter(struct db *db, struct letter *letter, struct error *err)
{
    const struct wording *wording = &letter->wording;
    if (db_finish(db, db_query(db, err, SQL("replace"), "s", letter->user), err) < 0)
        return -1;
    int result = db_finish(db,
                           db_query(db, err, SQL("add_message"), "ssldsss", letter->user,
                                    letter->address, (int64_t)clock_now(), letter->core_hours,
                                    wording->subject, wording->text, wording->html),
                           err);
    letter->row = sqlite3_last_insert_rowid(db->handle);
    for (size_t i = 0; result == 0 && i < letter->point_count; i++) {
        const struct point *point = &letter->points[i];
        sqlite3_stmt *insert =
            db_query(db, err, SQL("add_finding"), "liissdddl", letter->row, (int)i + 1,
                     i < letter->told, point->rule->name, point->app, point->core_hours,
                     point->share, point->mpi_fraction, point->newest_run);
        result = db_finish(db, insert, err);
    }
    return result;
}

int history_queue(struct history *history, struct letters *letters, struct error *err)
{
    int result = db_begin(history->db, err);
    for (size_t i = 0; result == 0 && i < letters->count; i++) {
        struct letter *letter = &letters->items[i];
        if (!letter->row && letter->state == LETTER_QUEUED)
            result = add_letter(history->db, letter, err);
        else if (letter->row && letter->state != LETTER_QUEUED)
            result = history_update(history, letter, err);
    }
    return result < 0 ? -1 : db_commit(history->db, err);
}

int history_update(struct history *history, const struct letter *letter, struct error *err)
{
    sqlite3_stmt *update = db_query(history->db, err, SQL("update"), "lsssl", letter->row,
                                    letter_state_name(letter->state), letter->trouble,
                                    letter->address, (int64_t)clock_now());
    return db_finish(history->db, update, err);
}
