#include "ingest/archive/unloaded.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "ingest/archive/archive_files.h"
#include "ingest/archive/copy_file.h"
#include "ingest/ownership.h"

#define FIRST "first-"
#define SUFFIX ".part" COPY_SUFFIX

struct unloaded {
    const struct archive *archive;
    struct copies *copies;
    char *folder, *users_folder;
    GHashTable *files; /* from a name to its struct copied; NULL before the first update */
    bool failing;
};

struct copied {
    char run_id[RUN_ID_LENGTH + 1]; /* empty until it is written */
    int64_t sequence;
    char *users_path; /* or NULL */
    bool is_held;
};

static void free_copied(void *copied)
{
    free(((struct copied *)copied)->users_path);
    free(copied);
}

static char *staff_folder(const struct config *config)
{
    return g_strconcat(config_text(config, "site.db"), ".unloaded", NULL);
}

struct unloaded *unloaded_new(const struct config *config, const struct archive *archive,
                              struct copies *copies)
{
    struct unloaded *unloaded = g_malloc(sizeof *unloaded);
    *unloaded =
        (struct unloaded){archive, copies, staff_folder(config),
                          .users_folder = g_strdup(config_text(config, "ingest.user_logs"))};
    return unloaded;
}

void unloaded_free(struct unloaded *unloaded)
{
    if (!unloaded)
        return;
    g_clear_pointer(&unloaded->files, g_hash_table_unref);
    free(unloaded->folder);
    free(unloaded->users_folder);
    free(unloaded);
}

/* It lets a user's files be found unread, and keeps one user's record ids from another's. */
static char *name_ending(const char *user)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, user, -1);
    return g_strdup_printf("-%.32s" SUFFIX, hash);
}

static int list_folder(const char *path, const char *ending, GPtrArray *paths, struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_errno(err, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && g_str_has_suffix(entry->d_name, ending))
            g_ptr_array_add(paths, g_build_filename(path, entry->d_name, NULL));
    closedir(folder);
    return 0;
}

static int list_all(const char *folder, const char *users_folder, GPtrArray *paths,
                    struct error *err)
{
    g_autoptr(GPtrArray) users = g_ptr_array_new_with_free_func(free);
    int result = list_folder(folder, SUFFIX, paths, err);
    if (result == 0 && users_folder)
        result = list_folder(users_folder, "", users, err);
    for (guint i = 0; i < users->len && result == 0; i++)
        if (g_ascii_isdigit(*basename(users->pdata[i])))
            result = list_folder(users->pdata[i], SUFFIX, paths, err);
    return result;
}

/* Its folder goes too, if that is then empty. */
static int delete_file(const char *path, struct error *err)
{
    if (unlink(path) < 0 && errno != ENOENT)
        return error_errno(err, "cannot delete %s", path);
    g_autofree char *folder = g_path_get_dirname(path);
    rmdir(folder);
    return 0;
}

struct removal {
    const struct removals *removals;
    bool stays;
};

static int check_removals(void *context, struct log *log, struct error *err)
{
    struct removal *removal = context;
    int covered = log->parts.count ? removals_cover_log(removal->removals, log, err) : 1;
    removal->stays = !covered;
    return MIN(covered, 0);
}

/* What cannot be read may be anybody's, and counts as covered. */
static int list_covered(const char *folder, const char *users_folder,
                        const struct removals *removals, GPtrArray *paths, struct error *err)
{
    struct removal removal = {.removals = removals};
    struct log_reader reader = {part_cache_new(NULL), .visit = check_removals, .context = &removal};
    int result = list_all(folder, users_folder, paths, err);
    for (guint i = paths->len; i-- > 0;) {
        struct error ignored;
        removal.stays = false;
        if (copy_read(paths->pdata[i], NULL, &reader, &ignored) == 0 && removal.stays)
            g_ptr_array_remove_index_fast(paths, i);
    }
    part_cache_free(reader.cache);
    return result;
}

static int remove_covered(const char *folder, const char *users_folder,
                          const struct removals *removals, struct error *err)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    int result = list_covered(folder, users_folder, removals, paths, err);
    for (guint i = 0; i < paths->len && result == 0; i++)
        result = delete_file(paths->pdata[i], err);
    return result;
}

int64_t unloaded_count_covered(const struct config *config, const struct removals *removals,
                               struct error *err)
{
    g_autofree char *folder = staff_folder(config);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    return list_covered(folder, NULL, removals, paths, err) < 0 ? -1 : (int64_t)paths->len;
}

int unloaded_remove(const struct config *config, const struct removals *removals, struct error *err)
{
    g_autofree char *folder = staff_folder(config);
    g_autofree char *draft = g_build_filename(folder, COPY_DRAFT, NULL);
    if (delete_file(draft, err) < 0)
        return -1;
    return remove_covered(folder, config_text(config, "ingest.user_logs"), removals, err);
}

static int write_copies(struct unloaded *unloaded, const char *name, const struct log *log,
                        struct copied *copied, struct error *err)
{
    char *path = unloaded->copies
                     ? copies_put_named(unloaded->copies, log->parts.at[0]->uid, log, name)
                     : NULL;
    if (path) {
        free(copied->users_path);
        copied->users_path = path;
    }
    if (owned_folder(unloaded->folder, ARCHIVE_FOLDER_MODE, err) < 0)
        return -1;
    int folder = open(unloaded->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return error_errno(err, "cannot open %s", unloaded->folder);
    int result = copy_write(folder, name, log, COPY_NO_READER, err);
    close(folder);
    return result < 0 ? error_context(err, "%s", unloaded->folder) : 0;
}

struct update {
    struct unloaded *unloaded;
    struct removals *removals; /* NULL until there is something to write */
    int result;
    struct error err;
};

/* After a failure the rest is only marked as held, and the next update tries again. */
static int copy_part(struct update *update, const struct log *run, size_t index, struct error *err)
{
    struct unloaded *unloaded = update->unloaded;
    struct part *part = run->parts.at[index];
    g_autofree char *ending = name_ending(part->user);
    g_autofree char *name = g_strconcat(index == 0 ? FIRST : "", part->id, ending, NULL);
    struct copied *copied = g_hash_table_lookup(unloaded->files, name);
    if (!copied)
        g_hash_table_insert(unloaded->files, g_strdup(name), copied = g_new0(struct copied, 1));
    copied->is_held = true;
    if (update->result < 0 ||
        (copied->sequence == part->sequence && strcmp(copied->run_id, run->run_id) == 0))
        return 0;
    if (!update->removals && !(update->removals = removals_read(unloaded->archive, err)))
        return -1;
    struct log log = *run;
    log.parts = (struct parts){&part, 1};
    int covered = removals_cover_log(update->removals, &log, err);
    if (covered < 0 || (!covered && write_copies(unloaded, name, &log, copied, err) < 0))
        return -1;
    memcpy(copied->run_id, run->run_id, sizeof copied->run_id);
    copied->sequence = part->sequence;
    return 0;
}

static gboolean delete_unless_held(void *name, void *value, void *context)
{
    struct update *update = context;
    struct copied *copied = value;
    if (copied->is_held) {
        copied->is_held = false;
        return false;
    }
    g_autofree char *path = g_build_filename(update->unloaded->folder, name, NULL);
    update->result |= delete_file(path, &update->err);
    if (copied->users_path)
        update->result |= delete_file(copied->users_path, &update->err);
    return true;
}

static int delete_leftovers(const struct unloaded *unloaded, struct error *err)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    int result = list_all(unloaded->folder, unloaded->users_folder, paths, err);
    for (guint i = 0; i < paths->len && result == 0; i++)
        if (!g_hash_table_contains(unloaded->files, basename(paths->pdata[i])))
            result = delete_file(paths->pdata[i], err);
    return result;
}

/* `forget` may have looked for its files before they were written. */
static int remove_again(const struct unloaded *unloaded, struct error *err)
{
    g_autoptr(removal_list) removals = removals_read(unloaded->archive, err);
    return removals ? remove_covered(unloaded->folder, unloaded->users_folder, removals, err) : -1;
}

void unloaded_update(struct unloaded *unloaded, const struct log *runs, size_t count)
{
    struct update update = {.unloaded = unloaded};
    double last_removal = removals_last_made(unloaded->archive);
    bool is_first = !unloaded->files;
    if (is_first)
        unloaded->files = g_hash_table_new_full(g_str_hash, g_str_equal, free, free_copied);
    for (size_t run = 0; run < count; run++)
        for (size_t i = 0; i < runs[run].parts.count; i++)
            update.result |= copy_part(&update, &runs[run], i, &update.err);
    g_hash_table_foreach_remove(unloaded->files, delete_unless_held, &update);
    if (is_first)
        update.result |= delete_leftovers(unloaded, &update.err);
    if (update.removals && removals_last_made(unloaded->archive) != last_removal)
        update.result |= remove_again(unloaded, &update.err);
    if (update.result < 0 && !unloaded->failing)
        notice("%s; runs that are not loaded yet may not show as they are", update.err.text);
    unloaded->failing = update.result < 0;
    removals_free(update.removals);
}

void unloaded_read(const struct config *config, struct unloaded_search search,
                   struct log_reader *reader)
{
    const char *users_folder = config_text(config, "ingest.user_logs");
    if (!search.as_staff && !users_folder)
        return;
    g_autofree char *folder =
        search.as_staff ? staff_folder(config) : g_strdup_printf("%s/%u", users_folder, geteuid());
    g_autofree char *ending = search.user ? name_ending(search.user) : g_strdup(SUFFIX);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    struct error why;
    if (list_folder(folder, ending, paths, &why) < 0)
        notice("%s; runs that are not loaded yet are left out", why.text);
    for (guint i = 0; i < paths->len; i++)
        if ((!search.only_first || g_str_has_prefix(basename(paths->pdata[i]), FIRST)) &&
            copy_read(paths->pdata[i], search.needle, reader, &why) < 0)
            notice("%s; that record is left out", why.text);
}
