#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/command.h"
#include "db/backup.h"
#include "db/db.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"out", "FILE", NULL, "The copy to write. It may be given as the operand too."},
    {0}};

static int back_up(const char *title, const char *path, const char *copy, struct error *err)
{
    if (backup_database(path, copy, err) < 0)
        return -1;
    printf("Copied the %s to %s\n", title, copy);
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    const char *path = config_text(call->config, "site.db");
    const char *copy = call->operand_count ? call->operands[0] : option_value(call, "out");
    if (call->operand_count + option_given(call, "out") != 1)
        return error_usage(err, "backup needs one file to write: --out FILE");
    struct db *census = db_open(path, DB_READ, err);
    if (!census)
        return -1;
    db_close(census);

    char *history = config_beside_database(call->config, "mail.history", ".mail");
    char *history_copy = mem_printf("%s.mail", copy);
    int result = back_up("database", path, copy, err);
    if (result == 0 && access(history, F_OK) == 0)
        result = back_up("mail history", history, history_copy, err);
    free(history);
    free(history_copy);
    return result;
}

const struct command command_backup = {
    .name = "backup",
    .summary = "copy the database, also while the daemon runs",
    .operands = "[FILE]",
    .description =
        "Writes a compact copy of the database as it was at one moment, and one of the mail "
        "history with '.mail' added to the name. Ingest and queries go on meanwhile. An earlier "
        "copy is replaced only by a whole one.\n\n"
        "The archive is not copied: its files only grow, so rsync does that well.",
    .examples = "mpicensus backup --out /backup/census.db",
    .most_operands = 1,
    .options = {options},
    .run = run,
};
