#include "site/init.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/config_example.h"
#include "base/file.h"
#include "base/memory.h"
#include "collector/common/shard.h"
#include "db/db.h"
#include "site/change_account.h"
#include "site/collector_conf.h"

enum { USER_LOGS_MODE = 0755 };

struct setup {
    const struct site_plan *plan;
    uid_t user;
    gid_t group, staff;
    struct table *done;
};

/* Those of the database; false if there is none yet. */
static bool find_present_owners(const struct config *config, struct site_owners *owners)
{
    struct stat status;
    if (stat(config_text(config, "site.db"), &status) < 0)
        return false;
    const struct passwd *account = getpwuid(status.st_uid);
    *owners = (struct site_owners){status.st_uid, account ? account->pw_gid : status.st_gid,
                                   status.st_gid};
    return true;
}

/* A site that exists keeps its account and its staff, unless others are named. */
static int find_owners(struct setup *setup, const struct site_owners *present, struct error *err)
{
    const struct site_plan *plan = setup->plan;
    const struct passwd *account = NULL;
    if (!plan->account && geteuid() == 0 && present && present->user != 0)
        account = getpwuid(present->user);
    else if (plan->account || geteuid() == 0)
        account = getpwnam(plan->account ? plan->account : "mpicensus");
    if (!account && plan->account)
        return error_set(err, "there is no account '%s': make it with useradd --system",
                         plan->account);
    if (!account && geteuid() == 0)
        table_add_note(setup->done,
                       "There is no account 'mpicensus', so root owns these. For a real "
                       "site, make one with 'useradd --system mpicensus' first.");
    setup->user = account ? account->pw_uid : geteuid();
    setup->group = account ? account->pw_gid : getegid();
    if (setup->user != geteuid() && geteuid() != 0)
        return error_set(err, "only root can set up for the account '%s'", plan->account);

    const struct group *staff = plan->staff ? getgrnam(plan->staff) : NULL;
    if (plan->staff && !staff)
        return error_set(err, "there is no group '%s'", plan->staff);
    bool has_staff = present && present->staff != present->group;
    setup->staff = staff ? staff->gr_gid : has_staff ? present->staff : setup->group;
    return 0;
}

static int change_owners(const struct setup *setup, const struct site_owners *present,
                         struct error *err)
{
    if (!present || (present->user == setup->user && present->staff == setup->staff))
        return 0;
    if (present->user != setup->user)
        table_add_note(setup->done,
                       "The site's files now belong to another account. Name it in the systemd "
                       "units or the crontab, and give it any reports and backups kept elsewhere.");
    return site_change_account(setup->plan->config, *present,
                               (struct site_owners){setup->user, setup->group, setup->staff}, err);
}

static void report(const struct setup *setup, const char *what, const char *path, bool made)
{
    struct stat status = {0};
    stat(path, &status);
    const struct passwd *user = getpwuid(status.st_uid);
    const struct group *group = getgrgid(status.st_gid);
    char *owner =
        g_strdup_printf("%s:%s", user ? user->pw_name : "?", group ? group->gr_name : "?");
    char mode[8];
    snprintf(mode, sizeof mode, "%04o", status.st_mode & ALLPERMS);
    const char *cells[] = {what, made ? "made" : "kept", mode, owner, path};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        table_add_text(setup->done, cells[i]);
    free(owner);
}

static bool is_empty_folder(const char *path)
{
    DIR *list = opendir(path);
    if (!list)
        return false;
    int entries = 0;
    while (entries <= 2 && readdir(list))
        entries++;
    closedir(list);
    return entries <= 2;
}

/* Returns 1 if the folder is new or empty, and so was given its owner and mode. One that is in use
 * may be anything, even /tmp. */
static int claim_folder(const struct setup *setup, const char *path, gid_t group, mode_t mode,
                        struct error *err)
{
    if (file_make_folders(path, 0700, err) < 0)
        return -1;
    if (!is_empty_folder(path))
        return 0;
    if (chown(path, setup->user, group) < 0 || chmod(path, mode) < 0)
        return error_errno(err, "cannot set the owner and mode of %s", path);
    return 1;
}

/* Users may write in the spool already, so one of them may have taken the name. */
static int make_shard(const struct setup *setup, const char *spool, unsigned number,
                      struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%02x", spool, number);
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return error_errno(err, "cannot make %s", path);
    if (!shard_is_trusted(spool, basename(path)))
        return error_set(err, "%s is not a folder of the spool's owner: remove it", path);
    return claim_folder(setup, path, setup->group, SPOOL_MODE, err);
}

static int make_spool(const struct setup *setup, const char *spool, struct error *err)
{
    int result = claim_folder(setup, spool, setup->group, SPOOL_MODE, err);
    if (result >= 0)
        report(setup, "spool", spool, result > 0);
    for (unsigned i = 0; setup->plan->shards && i < SHARD_COUNT && result >= 0; i++)
        result = make_shard(setup, spool, i, err);
    return result < 0 ? -1 : 0;
}

/* As the daemon's account, so that SQLite's side files are its own too. */
static int create_database(const struct setup *setup, const char *path, struct error *err)
{
    uid_t caller = geteuid();
    gid_t caller_group = getegid();
    if (caller == 0 && (setegid(setup->staff) < 0 || seteuid(setup->user) < 0))
        return error_errno(err, "cannot act as the daemon's account");
    mode_t mask = umask(027);
    struct db *db = db_open(path, DB_CREATE, err);
    int result = db ? 0 : -1;
    db_close(db);
    umask(mask);
    if (seteuid(caller) < 0 || setegid(caller_group) < 0)
        return error_errno(err, "cannot act as the caller again");
    return result;
}

static int make_database(const struct setup *setup, struct error *err)
{
    const char *path = config_text(setup->plan->config, "site.db");
    bool existed = access(path, F_OK) == 0;
    char *folder = g_path_get_dirname(path);
    int result = claim_folder(setup, folder, setup->staff, DATABASE_FOLDER_MODE, err);
    if (result >= 0)
        report(setup, "data folder", folder, result > 0);
    free(folder);
    if (result < 0 || create_database(setup, path, err) < 0)
        return -1;
    report(setup, "database", path, !existed);
    return 0;
}

static int make_user_logs(const struct setup *setup, struct error *err)
{
    const char *path = config_text(setup->plan->config, "ingest.user_logs");
    int result = path ? claim_folder(setup, path, setup->group, USER_LOGS_MODE, err) : 0;
    if (path && result >= 0)
        report(setup, "users' logs", path, result > 0);
    return result < 0 ? -1 : 0;
}

/* A path in the file would start from the file's folder, and not from here. */
static int make_absolute(struct config *config, const char *key, struct error *err)
{
    if (config_layer_of(config, key) == CONFIG_DEFAULT)
        return 0;
    char **paths = NULL;
    size_t count = 0;
    for (const char *const *path = config_paths(config, key); *path; path++)
        *MEM_APPEND(paths, count) = file_absolute(*path);
    int result = config_set(config, CONFIG_OPTION, key, "", err);
    for (size_t i = 0; i < count; i++) {
        if (result == 0)
            result = config_set(config, CONFIG_OPTION, key, paths[i], err);
        free(paths[i]);
    }
    free(paths);
    return result;
}

static int complete_configuration(const struct site_plan *plan, struct error *err)
{
    static const char *const path_keys[] = {"site.db", "ingest.spool", "ingest.user_logs"};
    int result = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(path_keys) && result == 0; i++)
        result = make_absolute(plan->config, path_keys[i], err);
    if (result == 0 && !config_text(plan->config, "ingest.user_logs")) {
        char *folder = g_path_get_dirname(config_text(plan->config, "site.db"));
        char *logs = g_strdup_printf("%s-logs", folder);
        result = config_set(plan->config, CONFIG_OPTION, "ingest.user_logs", logs, err);
        free(logs);
        free(folder);
    }
    return result;
}

static int write_configuration(const struct site_plan *plan, struct error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    config_write_example(text, plan->config);
    char *folder = g_path_get_dirname(plan->config_path);
    int result = file_make_folders(folder, 0755, err);
    if (result == 0)
        result = file_write(plan->config_path, text->str, text->len, 0644, err);
    free(folder);
    return result;
}

static bool same_values(const struct config *a, const struct config *b, const char *key)
{
    const char *const *first = config_paths(a, key);
    const char *const *second = config_paths(b, key);
    while (*first && *second && strcmp(*first, *second) == 0)
        first++, second++;
    return !*first && !*second;
}

/* Returns 1 if the site has set anything in the file. Options must then agree with it. */
static int is_configured(const struct site_plan *plan, struct error *err)
{
    if (access(plan->config_path, F_OK) < 0)
        return 0;
    struct config *file = config_new();
    int result = config_read_file(file, plan->config_path, err);
    for (size_t i = 0; i < setting_count && result == 0; i++)
        result = config_layer_of(file, settings[i].key) == CONFIG_FILE;
    for (size_t i = 0; i < setting_count && result > 0; i++)
        if (!same_values(file, plan->config, settings[i].key))
            result = error_set(err,
                               "%s exists with another %s: change it there, and run init "
                               "without that option",
                               plan->config_path, settings[i].key);
    config_free(file);
    return result;
}

static int make_configuration(const struct setup *setup, bool configured, struct error *err)
{
    const struct site_plan *plan = setup->plan;
    if (!configured && write_configuration(plan, err) < 0)
        return -1;
    report(setup, "configuration", plan->config_path, !configured);

    char *path = collector_conf_path(plan->config_path, COLLECTOR_CONF);
    int added = collector_conf_offer_spool(path, config_text(plan->config, "ingest.spool"), err);
    if (added >= 0)
        report(setup, "collector's file", path, added > 0);
    free(path);
    return added < 0 ? -1 : 0;
}

int site_init(const struct site_plan *plan, struct table *done, struct error *err)
{
    static const char *const columns[] = {"what", "outcome", "mode", "owner", "path"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_column(done, columns[i], UNIT_PLAIN);
    struct setup setup = {.plan = plan, .done = done};
    umask(022); /* every user must reach the spool and read the configuration */
    struct site_owners owners;
    const struct site_owners *present = find_present_owners(plan->config, &owners) ? &owners : NULL;
    int configured = find_owners(&setup, present, err) < 0 ? -1 : is_configured(plan, err);
    if (configured < 0 || (!configured && complete_configuration(plan, err) < 0) ||
        change_owners(&setup, present, err) < 0)
        return -1;
    for (const char *const *spool = config_paths(plan->config, "ingest.spool"); *spool; spool++)
        if (make_spool(&setup, *spool, err) < 0)
            return -1;
    if (make_database(&setup, err) < 0 || make_user_logs(&setup, err) < 0)
        return -1;
    /* Last, so that a path that failed does not stay in the file and bar another try. */
    return make_configuration(&setup, configured, err);
}
