#include <stdio.h>
#include <unistd.h>

#include "base/format.h"
#include "cli/command.h"
#include "db/backup.h"
#include "ingest/archive/archive_backup.h"

static const struct option_spec options[] = {
    OPTION_DB,
    {"out", "FILE", NULL, "The copy to write. It may be given as the operand too."},
    {"archive-out", "DIR", NULL, "Also keep a copy of the archive in this folder."},
    {0}};

static int back_up(const char *title, const char *path, const char *copy, struct error *err)
{
    if (backup_database(path, copy, err) < 0)
        return -1;
    printf("Copied the %s to %s\n", title, copy);
    return 0;
}

static int back_up_archive(const struct config *config, const char *folder, struct error *err)
{
    struct copied copied;
    struct archive *archive = archive_new(config);
    int result = archive_back_up(archive, folder, &copied, err);
    archive_free(archive);
    if (result == 0)
        printf("Copied the archive to %s: %s in %s changed file%s, %s unchanged\n", folder,
               format_bytes((double)copied.bytes).text, format_count((double)copied.files).text,
               copied.files == 1 ? "" : "s", format_count((double)copied.unchanged_files).text);
    return result;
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

    g_autofree char *history = config_beside_database(call->config, "mail.history", ".mail");
    g_autofree char *history_copy = g_strdup_printf("%s.mail", copy);
    int result = back_up("database", path, copy, err);
    if (result == 0 && access(history, F_OK) == 0)
        result = back_up("mail history", history, history_copy, err);
    /* Last, so that it holds at least as much as the database's copy. */
    if (result == 0 && option_given(call, "archive-out"))
        result = back_up_archive(call->config, option_value(call, "archive-out"), err);
    return result;
}

const struct command command_backup = {
    .name = "backup",
    .summary = "copy the database and the archive, also while the daemon runs",
    .operands = "[FILE]",
    .description =
        "Writes a compact copy of the database as it was at one moment, and one of the mail "
        "history with '.mail' added to the name. Ingest and queries go on meanwhile. An earlier "
        "copy is replaced only by a whole one.\n\n"
        "Nothing can make the archive again, so give --archive-out too. It copies only the files "
        "that are new or changed, and checks each first.",
    .examples = "mpicensus backup --out /backup/census.db --archive-out /backup/archive",
    .most_operands = 1,
    .options = {options},
    .run = run,
};
