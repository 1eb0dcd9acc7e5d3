#include "site/forget/backups.h"

#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/format.h"
#include "ingest/load/rebuild.h"
#include "site/forget/selection.h"

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_files(GPtrArray *paths, const char *folder, const char *prefix, const char *suffix)
{
    g_autoptr(GDir) list = g_dir_open(folder, 0, NULL);
    for (const char *name; list && (name = g_dir_read_name(list));)
        if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
}

static void add_line(GString *out, const char *path, const char *what)
{
    g_string_append(out, "  ");
    escape_terminal(out, path);
    g_string_append_printf(out, " (%s)\n", what);
}

static void add_database(GString *out, const char *path, const struct removals *removals)
{
    struct error ignored;
    struct selection found = {0};
    struct db *db = db_open(path, DB_READ_AS_IS, &ignored);
    g_autofree char *mail = g_strconcat(path, ".mail", NULL);
    if (!db || selection_count(db, removals, &found, &ignored) < 0) {
        add_line(out, path, "cannot be read, so it may");
    } else if (!selection_is_empty(&found)) {
        g_autofree char *what =
            g_strdup_printf("runs: %s, jobs: %s%s", format_count((double)found.runs.count).text,
                            format_count((double)found.jobs.count).text,
                            g_file_test(mail, G_FILE_TEST_EXISTS) ? "; see also its .mail" : "");
        add_line(out, path, what);
    }
    selection_free(&found);
    db_close(db);
}

void forget_list_backups(const struct config *config, const struct removals *removals)
{
    g_autofree char *backups = config_beside_database(config, "periodic.backups", ".backups");
    g_autofree char *archive = g_build_filename(backups, "archive", NULL);
    g_autofree char *folder = g_path_get_dirname(config_text(config, "site.db"));
    g_autofree char *name = g_path_get_basename(config_text(config, "site.db"));
    g_autofree char *kept = g_strconcat(name, REBUILD_KEPT, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    add_files(paths, backups, "census-", ".db");
    add_files(paths, folder, kept, "");
    g_ptr_array_sort(paths, by_text);

    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < paths->len; i++)
        add_database(lines, paths->pdata[i], removals);
    if (lines->len && g_file_test(archive, G_FILE_TEST_IS_DIR))
        add_line(lines, archive, "until the next backup");
    if (lines->len)
        printf("These backups still hold some of it:\n%s", lines->str);
    else
        puts("No scheduled backup of the database holds any of it.");
    puts("Not looked at: copies of the mail history, other backups, reports, exports and the "
         "quarantine.");
}
