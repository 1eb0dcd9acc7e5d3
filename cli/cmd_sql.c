#include <string.h>

#include "base/file.h"
#include "cli/command.h"
#include "queries/sql.h"

enum { MOST_SQL_BYTES = 16 << 20 };

static int run(struct invocation *call, struct error *err)
{
    g_autofree char *text = strcmp(call->operands[0], "-") == 0
                                ? file_read_text("/dev/stdin", MOST_SQL_BYTES, err)
                                : g_strdup(call->operands[0]);
    struct db *db = text ? db_open(config_text(call->config, "site.db"), DB_READ, err) : NULL;
    enum table_format format = table_format_named(config_text(call->config, "site.format"));
    int result = db ? sql_print(db, text, format, err) : -1;
    db_close(db);
    return result;
}

static const struct option_spec options[] = {OPTION_DB, OPTION_FORMAT, {0}};

const struct command command_sql = {
    .name = "sql",
    .summary = "ask the database a question of your own, in SQL",
    .operands = "STATEMENT",
    .description = "Runs one SQLite statement, and prints a header and then the rows. The views "
                   "are runs, calls, sizes and jobs. With - for the statement, it is read from "
                   "standard input.\n\n"
                   "The statement can only read. CSV and JSON are written as the rows come, so a "
                   "result may be of any length.",
    .examples = "mpicensus sql 'SELECT app, sum(core_hours) FROM runs GROUP BY app'\n"
                "# The columns of a view:\n"
                "mpicensus sql 'PRAGMA table_info(calls)'\n"
                "mpicensus sql --format csv - <question.sql",
    .least_operands = 1,
    .most_operands = 1,
    .options = {options},
    .run = run,
};
