#include "cli/named_runs.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "ingest/user_names.h"
#include "reports/show/launch.h"

#define WHEN_SHOWN "a run shows here from its first snapshot on"
enum { PAGE_MODE = 0666, USUAL_LINES = 40, LATEST_RUNS = 20 };

const struct option_spec named_runs_options[] = {
    {"html", "FILE", NULL,
     "Also write a page, with plots, the spread over ranks and the timeline."},
    {"all", NULL, NULL, "Show every run, function, size and finding, and not just one screen."},
    {0}};

static bool is_given(const struct named_runs *named, const char *setting)
{
    return config_layer_of(named->config, setting) == CONFIG_OPTION;
}

/* Leaves `db` NULL for those who may not read it. */
static int open_for_staff(struct named_runs *named, struct error *err)
{
    const char *path = config_text(named->config, "site.db");
    if (access(path, R_OK) < 0 && !is_given(named, "site.db"))
        return 0;
    named->db = db_open(path, DB_READ, err);
    return named->db ? db_begin(named->db, err) : -1;
}

static int add_unloaded(struct named_runs *named, const char *user, const char *id,
                        struct error *err)
{
    struct unloaded_search where = {.as_staff = named->db != NULL, .user = user};
    return runs_not_loaded(named->config, where, id, &named->list, err);
}

/* The caller frees it. */
static char *own_name(struct error *err)
{
    struct map names = MAP_OF(char *);
    char *name = g_strdup(user_name_of(&names, geteuid(), err));
    map_free_strings(&names);
    return name;
}

static bool has_nowhere_to_look(const struct named_runs *named)
{
    return !named->db && !config_text(named->config, "ingest.user_logs");
}

static int find_by_id(struct named_runs *named, const char *id, struct error *err)
{
    if ((named->db ? load_runs(named->db, id, &named->list, err)
                   : runs_from_user_copies(named->config, id, &named->list, err)) < 0 ||
        add_unloaded(named, NULL, id, err) < 0)
        return -1;
    if (named->list.count)
        return 0;
    if (named->db)
        return error_set(err, "%s has no %s %s, and there is no such file", named->db->path,
                         is_run_id(id) ? "run" : "MPI run of a job", id);
    if (has_nowhere_to_look(named))
        return error_set(err,
                         "there is no file %s, and no database that you can read at %s: name one "
                         "with --db, or run with AP_OUTPUT_LOCAL=1 and name the record files",
                         id, config_text(named->config, "site.db"));
    return error_set(err, "none of your recent MPI runs has the run id or job id %s; " WHEN_SHOWN,
                     id);
}

/* Gives at least the `most` latest runs of the user, if there are so many. */
static int find_latest(struct named_runs *named, int most, struct error *err)
{
    g_autofree char *own = own_name(err);
    if (!own)
        return -1;
    const char *user = named->user ? named->user : own;
    const char *path = config_text(named->config, "site.db");
    if (!named->db && strcmp(user, own) != 0)
        return error_set(err, "only those who can read %s see the runs of others", path);
    if ((named->db ? load_latest_runs(named->db, user, most, &named->list, err)
                   : runs_from_user_copies(named->config, NULL, &named->list, err)) < 0 ||
        add_unloaded(named, user, NULL, err) < 0)
        return -1;
    if (named->list.count || !has_nowhere_to_look(named))
        return 0;
    return error_set(err,
                     "there is no database that you can read at %s, and the site keeps no copies "
                     "of your runs: name one with --db, or run with AP_OUTPUT_LOCAL=1 and name "
                     "the record files",
                     path);
}

static int find_last(struct named_runs *named, struct error *err)
{
    struct run_list *list = &named->list;
    if (find_latest(named, 1, err) < 0)
        return -1;
    if (!list->count)
        return error_set(err, "%s no recent MPI run; " WHEN_SHOWN,
                         named->user ? "that user has" : "you have");
    struct run *last = list->runs[--list->count];
    if (named->db)
        run_list_free(list);
    else
        named->history = *list;
    *list = (struct run_list){0};
    if (!named->db || last->is_unloaded) {
        *MEM_APPEND(list->runs, list->count) = last;
        return 0;
    }
    int result = load_runs(named->db, last->id, list, err);
    run_free(last);
    return result;
}

/* A folder named after the job is common, and should not hide the job. */
static bool names_records(const char *name)
{
    struct stat status;
    if (strchr(name, '/') || g_str_has_suffix(name, ".mpicensus"))
        return true;
    return stat(name, &status) == 0 &&
           (S_ISDIR(status.st_mode) ? launch_has_records(name) || name[0] == '.'
                                    : !isdigit((unsigned char)name[0]));
}

static int keep_one_cluster(struct named_runs *named, const char *id, struct error *err)
{
    struct run_list *list = &named->list;
    const char *seen = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < list->count && !named->cluster; i++) {
        const char *cluster = list->runs[i]->cluster;
        if (seen && cluster && strcmp(seen, cluster) != 0)
            return error_set(err,
                             "the clusters %s and %s each have a job %s: choose one with --cluster",
                             seen, cluster, id);
        seen = cluster ? cluster : seen;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!named->cluster || g_strcmp0(list->runs[i]->cluster, named->cluster) == 0)
            list->runs[kept++] = list->runs[i];
        else
            run_free(list->runs[i]);
    }
    list->count = kept;
    return kept ? 0 : error_set(err, "job %s has no MPI run on the cluster %s", id, named->cluster);
}

int named_runs_find(struct named_runs *named, const char *const *names, struct error *err)
{
    if (names[1] || names_records(names[0])) {
        if (runs_from_files(named->config, names, &named->list, err) < 0)
            return -1;
        return named->list.count ? 0 : error_set(err, "there are no records in %s", names[0]);
    }
    const char *name = names[0];
    bool is_last = strcmp(name, "last") == 0;
    if (open_for_staff(named, err) < 0 ||
        (is_last ? find_last(named, err) : find_by_id(named, name, err)) < 0 ||
        (!named->db && !is_last &&
         runs_from_user_copies(named->config, NULL, &named->history, err) < 0))
        return -1;
    return is_last || is_run_id(name) ? 0 : keep_one_cluster(named, name, err);
}

int named_runs_list(struct named_runs *named, const struct invocation *call, struct error *err)
{
    struct show_style style = named_runs_style(call);
    if (open_for_staff(named, err) < 0 ||
        find_latest(named, style.everything ? INT_MAX : LATEST_RUNS + 1, err) < 0)
        return -1;
    size_t count = style.everything ? named->list.count : MIN(named->list.count, LATEST_RUNS);
    struct run *const *runs = count ? named->list.runs + named->list.count - count : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    if (named->as_json) {
        show_history_json(out, runs, count);
    } else if (!count) {
        g_string_append(out, "No recent MPI runs; " WHEN_SHOWN ".\n");
    } else {
        g_string_append(out, count < named->list.count ? "The latest runs; --all lists more.\n"
                                                       : "Recent runs, the latest last.\n");
        show_history(out, runs, count, style);
        g_string_append(out, "\n'mpicensus show JOB' opens one, and 'show last' the latest.\n");
    }
    fputs(out->str, stdout);
    return 0;
}

static int advise(struct named_runs *named, size_t index, struct shown *shown, struct error *err)
{
    const struct run_list *history = named->history.count ? &named->history : &named->list;
    int result =
        show_prepare(shown, named->config, named->db, &named->list.runs[index], history, err);
    shown->trace = named->trace;
    return result;
}

static int advise_largest(struct named_runs *named, struct shown *shown, struct error *err)
{
    return advise(named, show_largest(named->list.runs, named->list.count), shown, err);
}

static int write_page(const char *path, const struct shown *shown, const struct shown *against,
                      struct error *err)
{
    g_autoptr(GString) page = g_string_new(NULL);
    int result =
        against ? show_page_comparison(page, shown, against, err) : show_page(page, shown, err);
    if (result == 0)
        result = file_write(path, page->str, page->len, PAGE_MODE, err);
    return result;
}

static int describe_several(GString *out, struct named_runs *named, const struct shown *largest,
                            struct show_style style, struct error *err)
{
    show_list(out, named->list.runs, named->list.count, style);
    if (!style.everything) {
        g_string_append(out, "\nThe largest follows; --all shows each.\n\n");
        show_terminal(out, largest, style);
    }
    for (size_t i = 0; style.everything && i < named->list.count; i++) {
        struct shown shown;
        if (advise(named, i, &shown, err) < 0)
            return -1;
        g_string_append(out, "\n\n");
        show_terminal(out, &shown, style);
    }
    return 0;
}

static int describe_as_json(GString *out, struct named_runs *named, const struct shown *largest,
                            const struct shown *against, bool everything, struct error *err)
{
    if (against || !everything) {
        show_json(out, largest, against);
        return 0;
    }
    for (size_t i = 0; i < named->list.count; i++) {
        struct shown shown;
        if (advise(named, i, &shown, err) < 0)
            return -1;
        show_json(out, &shown, NULL);
    }
    return 0;
}

/* One line is left for the prompt. */
static size_t screen_lines(void)
{
    struct winsize size;
    bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0;
    return known ? size.ws_row - 1U : USUAL_LINES;
}

struct show_style named_runs_style(const struct invocation *call)
{
    const char *terminal = getenv("TERM");
    bool capable = isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    return (struct show_style){option_given(call, "all"), capable && !getenv("NO_COLOR"),
                               screen_lines()};
}

int named_runs_show(struct named_runs *named, struct named_runs *against,
                    const struct invocation *call, struct error *err)
{
    struct shown shown;
    struct shown other;
    if (advise_largest(named, &shown, err) < 0 ||
        (against && advise_largest(against, &other, err) < 0))
        return -1;
    g_autoptr(GString) out = g_string_new(NULL);
    int result = 0;
    if (against && named->list.count + against->list.count > 2)
        notice("where a name stands for several runs, the largest is compared");
    if (named->as_json)
        result = describe_as_json(out, named, &shown, against ? &other : NULL,
                                  option_given(call, "all"), err);
    else if (against)
        show_terminal_comparison(out, &shown, &other, named_runs_style(call));
    else if (named->list.count > 1)
        result = describe_several(out, named, &shown, named_runs_style(call), err);
    else
        show_terminal(out, &shown, named_runs_style(call));
    fputs(out->str, stdout);
    const char *page = option_value(call, "html");
    return result == 0 && page ? write_page(page, &shown, against ? &other : NULL, err) : result;
}

int named_runs_write_page(struct named_runs *named, const char *path, struct error *err)
{
    struct shown shown;
    return advise_largest(named, &shown, err) < 0 ? -1 : write_page(path, &shown, NULL, err);
}

void named_runs_free(struct named_runs *named)
{
    run_list_free(&named->list);
    run_list_free(&named->history);
    db_close(named->db);
}
