#include "portal/viewer.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "ingest/find_runs.h"

/* The answers of these depend on others' runs and jobs, whatever the filter, or are void without
 * them. */
static const char *const staff_queries[] = {"coverage", "job-size", "runtime", "slow-hosts", NULL};

/* An account without a name is nobody. */
static char *name_of(uid_t account)
{
    const struct passwd *entry = getpwuid(account);
    return entry ? g_strdup(entry->pw_name) : NULL;
}

static bool is_in_group(const char *user, const char *name)
{
    const struct passwd *account = getpwnam(user);
    const struct group *group = getgrnam(name);
    return group && ((account && account->pw_gid == group->gr_gid) ||
                     g_strv_contains((const char *const *)group->gr_mem, user));
}

static bool is_staff(const struct config *config, const char *user)
{
    const char *list = config_text(config, "portal.staff");
    g_autofree char *own = name_of(geteuid());
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", \t", 0);
    for (char **name = names; *name; name++)
        if (**name == '@' ? is_in_group(user, *name + 1) : strcmp(user, *name) == 0)
            return true;
    return g_strcmp0(user, own) == 0;
}

/* By their hashes, so that the time taken tells nothing of the token. */
static bool is_token(const char *given, const char *token)
{
    g_autofree char *a = g_compute_checksum_for_string(G_CHECKSUM_SHA256, given ? given : "", -1);
    g_autofree char *b = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    return strcmp(a, b) == 0;
}

static bool is_proxy(const struct config *config, uid_t peer)
{
    g_autofree char *name = name_of(peer);
    return peer == geteuid() || (name && g_strcmp0(name, config_text(config, "portal.proxy")) == 0);
}

/* Whoever has the token stands for the portal's own account. */
int viewer_identify(struct visit *visit, struct error *err)
{
    const struct credentials *given = &visit->credentials;
    if (visit->token && !is_token(given->token, visit->token))
        return visit_refuse(visit, HTTP_UNAUTHORIZED, err,
                            "This needs the token that 'mpicensus serve' printed.");
    uid_t peer = visit->token ? geteuid() : given->peer;
    const char *header = config_text(visit->config, "portal.user_header");
    if (header && !is_proxy(visit->config, peer))
        return visit_refuse(visit, HTTP_FORBIDDEN, err,
                            "The portal answers only through the site's web server.");
    /* Apache sends "(null)" for a variable that is not set. */
    bool is_named =
        given->named_users == 1 && given->named_user[0] && strcmp(given->named_user, "(null)") != 0;
    char *user = !header ? name_of(peer) : is_named ? g_strdup(given->named_user) : NULL;
    if (!user)
        return visit_refuse(visit, HTTP_UNAUTHORIZED, err, "The portal was not told who you are.");
    visit->viewer = (struct viewer){user, is_staff(visit->config, user)};
    return 0;
}

static int keep_own_runs(struct visit *visit, struct filter *filter, struct error *err)
{
    const char **users = filter->names[FILTER_USER];
    for (const char **user = users; *user; user++)
        if (strcmp(*user, visit->viewer.user) != 0)
            return visit_refuse(visit, HTTP_FORBIDDEN, err, "You can see only your own runs.");
    if (filter->production)
        return visit_refuse(visit, HTTP_FORBIDDEN, err,
                            "Only staff can filter by production, which rests on all runs.");
    users[0] = visit->viewer.user;
    filter->hides_others = true;
    return 0;
}

struct session *viewer_open_session(struct visit *visit, struct filter filter, struct error *err)
{
    if (!visit->viewer.is_staff && keep_own_runs(visit, &filter, err) < 0)
        return NULL;
    return session_open(visit->config, &filter, err);
}

/* A site's own query can read past the filter. */
bool viewer_may_ask(const struct visit *visit, const char *name)
{
    if (visit->viewer.is_staff)
        return true;
    struct query query;
    struct error ignored;
    bool is_built_in =
        catalogue_read(&query, visit->config, name, &ignored) == 0 && query.is_built_in;
    query_free(&query);
    return is_built_in && !g_strv_contains(staff_queries, name);
}

static bool may_see(const struct visit *visit, const struct run_list *list)
{
    return list->count &&
           (visit->viewer.is_staff || g_strcmp0(list->runs[0]->user, visit->viewer.user) == 0);
}

static struct unloaded_search unloaded_of(const struct visit *visit, const char *user)
{
    return (struct unloaded_search){.as_staff = true,
                                    .user = visit->viewer.is_staff ? user : visit->viewer.user};
}

int viewer_list_unloaded(struct visit *visit, const char *user, const char *job,
                         struct run_list *list, struct error *err)
{
    struct unloaded_search where = unloaded_of(visit, user);
    where.only_first = true;
    return runs_not_loaded(visit->config, where, job, list, err);
}

static int load_run(struct visit *visit, struct db *db, const char *id, struct shown *shown,
                    struct error *err)
{
    struct run_list list = {0};
    if (db_begin(db, err) < 0 || (is_run_id(id) && load_runs(db, id, &list, err) < 0))
        return -1;
    if (!may_see(visit, &list))
        run_list_free(&list);
    const char *user = list.count ? list.runs[0]->user : NULL;
    if (is_run_id(id) &&
        runs_not_loaded(visit->config, unloaded_of(visit, user), id, &list, err) < 0)
        return -1;
    if (!may_see(visit, &list))
        return visit_refuse(visit, HTTP_NOT_FOUND, err, "There is no such run that you can see.");
    return show_prepare(shown, visit->config, db, &list.runs[0], &list, err);
}

int viewer_load_run(struct visit *visit, const char *id, struct shown *shown, struct error *err)
{
    struct db *db = db_open(config_text(visit->config, "site.db"), DB_READ, err);
    int result = db ? load_run(visit, db, id, shown, err) : -1;
    db_close(db);
    return result;
}
