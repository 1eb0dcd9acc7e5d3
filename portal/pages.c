#include "portal/pages.h"

#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "portal/answers.h"
#include "portal/links.h"
#include "portal/question.h"
#include "portal/viewer.h"
#include "reports/plot/spec.h"

enum { LISTED = 10, LISTED_RUNS = 25, PAGE_ROWS = 200, PLOTTED_POINTS = 25 };

/* One answer on a page. */
struct part {
    const char *title, *query;
    struct query_options options;
    const char *columns; /* those of its table, separated by bars; NULL for none */
    bool has_plot, is_for_staff;
    const struct plot_spec *plot; /* in place of the query's own, or NULL */
};

#define SUMS "|runs|core_hours|mpi_core_hours|mpi_fraction"
#define RUNS "run_id|cluster|job_id|user|app|started|seconds|ranks|mpi_fraction|verdict|state"

static const struct part verdicts = {"What limits the runs", "verdicts", .has_plot = true};
static const struct part apps = {"Applications",
                                 "overview",
                                 {.view = "runs", .by = "app", .limit = LISTED},
                                 .columns = "app" SUMS};
static const struct part projects = {"Projects",
                                     "overview",
                                     {.view = "runs", .by = "project", .limit = LISTED},
                                     .columns = "project" SUMS};
static const struct part users = {"Users",
                                  "overview",
                                  {.view = "runs", .by = "user", .limit = LISTED},
                                  .columns = "user" SUMS,
                                  .is_for_staff = true};
static const struct part latest = {
    "The latest runs", "runs", {.limit = LISTED_RUNS}, .columns = RUNS};
static const struct part job_runs = {"Its runs", "runs", {.limit = PAGE_ROWS}, .columns = RUNS};
static const struct part scaling = {
    "Scaling", "scaling", .has_plot = true,
    .columns = "ranks|runs|mean_seconds|mpi_fraction|load_balance|parallel_efficiency"};
static const struct plot_spec by_month = {PLOT_COLUMNS,
                                          "The share in MPI by month",
                                          {"Month", .unit = UNIT_PLAIN},
                                          {"Core-hours in MPI", .unit = UNIT_PLAIN},
                                          .keys = {"month"},
                                          .series = {{"mpi_fraction", "In MPI"}}};
static const struct part history = {"History",
                                    "overview",
                                    {.view = "runs", .by = "month"},
                                    .columns = "month" SUMS,
                                    .plot = &by_month};

struct page {
    const char *kind;
    const char *filter;       /* the option that takes the page's name; NULL if it has none */
    enum period staff_period; /* a user's few runs need none */
    const struct part *parts[6];
    enum { UNLOADED_NONE, UNLOADED_OF_USER, UNLOADED_OF_JOB } unloaded;
};

static void drop_column(struct table *table, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->note_count; i++) {
        if (strchr(name, '_') && strstr(table->notes[i], name))
            free(table->notes[i]); /* it explains that column */
        else
            table->notes[kept++] = table->notes[i];
    }
    table->note_count = kept;
    table_rename_column(table, name, NULL);
}

static bool has_one_cluster(const struct table *table)
{
    for (size_t row = 1; row < table_rows(table); row++)
        if (g_strcmp0(table_text(table, row, "cluster"), table_text(table, 0, "cluster")) != 0)
            return false;
    return true;
}

/* A column that would be the same in every row goes too. */
static void keep_columns(const struct visit *visit, struct table *table, const char *columns,
                         const char *own_column)
{
    for (size_t i = table->column_count; i-- > 0;) {
        const char *name = table->columns[i].name;
        if (choice_index(name, columns) < 0 || g_strcmp0(name, own_column) == 0 ||
            (strcmp(name, "cluster") == 0 && has_one_cluster(table)) ||
            (!visit->viewer.is_staff && strcmp(name, "user") == 0))
            drop_column(table, name);
    }
}

static char *address_of(const struct visit *visit, const struct page *page, const char *name,
                        const struct part *part)
{
    GString *address = g_string_new(part->query);
    link_add(address, "view", part->options.view);
    link_add(address, "by", part->options.by);
    link_add(address, page->filter, page->filter ? name : NULL);
    question_add_to_link(address, visit, NULL);
    return g_string_free(address, FALSE);
}

static int add_part(struct visit *visit, struct session *session, const struct part *part,
                    const char *address, const char *own_column, json_t *answers, struct error *err)
{
    struct request request;
    AUTO_TABLE table = {0};
    int result = request_read(&request, visit->config, part->query, &part->options, err);
    if (result == 0)
        result = query_answer(session, &request, &table, err);
    if (result == 0) {
        struct plot plot = {0};
        if (part->plot && table_rows(&table) > 1)
            plot_spec_apply(&plot, part->plot, &table);
        else if (part->has_plot && table_rows(&table) > 1)
            plot_from_query(&plot, &request, &table);
        g_autoptr(GPtrArray) clusters = answer_clusters(&table);
        if (part->columns)
            keep_columns(visit, &table, part->columns, own_column);
        struct answer_style style = {part->title, address, .has_table = part->columns != NULL,
                                     .clusters = clusters};
        json_array_append_new(answers, answer_values(visit, style, &plot, &table));
    }
    request_free(&request);
    return result;
}

static int read_tiles(struct session *session, json_t **tiles, struct error *err)
{
    static const char *const columns[] = {"runs", "partial_runs", "core_hours", "mpi_fraction",
                                          "collective_share"};
    AUTO_TABLE table = {0};
    if (query_run(session, "overview", &(struct query_options){.view = "runs"}, &table, err) < 0)
        return -1;
    *tiles = table_rows(&table) ? json_object() : NULL;
    for (size_t i = 0; *tiles && i < G_N_ELEMENTS(columns); i++)
        json_object_set_new(*tiles, columns[i],
                            template_number(table_number(&table, 0, columns[i])));
    return 0;
}

static int fill_page(struct visit *visit, struct session *session, const struct page *page,
                     const char *name, struct answers_page *filled, struct error *err)
{
    if (session_expect_many(session, err) < 0 || read_tiles(session, &filled->tiles, err) < 0)
        return -1;
    for (const struct part *const *part = page->parts; *part; part++) {
        if ((*part)->is_for_staff && !visit->viewer.is_staff)
            continue;
        g_autofree char *address = address_of(visit, page, name, *part);
        if (add_part(visit, session, *part, address, page->filter, filled->answers, err) < 0)
            return -1;
        if (!session_facts(session).has_runs)
            break; /* each would say the same */
    }
    return 0;
}

static struct session *open_page(struct visit *visit, const struct page *page, const char *name,
                                 GString *lede, struct error *err)
{
    struct filter filter = {0};
    if (question_read(visit, &filter, NULL, err) < 0)
        return NULL;
    g_autoptr(GString) choice = g_string_new(NULL);
    filter_describe(choice, &filter);
    g_string_printf(lede, "%s runs%s%s", visit->viewer.is_staff ? "All" : "Your",
                    choice->len ? ": " : "", choice->str);
    if (page->filter && filter_set(&filter, page->filter, name, err) < 0)
        return NULL;
    return viewer_open_session(visit, filter, err);
}

/* Where the address gives no period, it is the first from the page's usual one on that has runs. */
static struct session *open_with_period(struct visit *visit, const struct page *page,
                                        const char *name, GString *lede, struct error *err)
{
    if (!visit->viewer.is_staff || visit_parameter(visit, "from") || visit_parameter(visit, "to") ||
        visit_parameter(visit, "year"))
        return open_page(visit, page, name, lede, err);
    struct parameter *from = MEM_APPEND(visit->parameters, visit->parameter_count);
    for (enum period period = page->staff_period;; period++) {
        *from = (struct parameter){"from", periods[period].from};
        struct session *session = open_page(visit, page, name, lede, err);
        if (!session || session_facts(session).has_runs || period == PERIOD_ALL)
            return session;
        session_close(session);
    }
}

/* Links to the latest of the runs that are in none of the page's figures yet. */
static int list_unloaded(struct visit *visit, const char *user, const char *job,
                         struct answers_page *page, struct error *err)
{
    struct run_list list = {0};
    const char *cluster = visit_parameter(visit, "cluster");
    json_t *links = page->unloaded = json_array();
    int result = viewer_list_unloaded(visit, user, job, &list, err);
    for (size_t i = list.count; i-- > 0 && json_array_size(links) < LISTED_RUNS;) {
        const struct run *run = list.runs[i];
        if (cluster && cluster[0] && g_strcmp0(cluster, run->cluster) != 0)
            continue;
        json_array_append_new(
            links, json_pack("{so so so so}", "link",
                             template_take_string(link_to(visit, "/runs/", run->id)), "app",
                             template_string(run->app), "job",
                             template_string(run->task ? run->task : run->job_id), "started",
                             template_string(format_time((int64_t)run->started).text)));
    }
    run_list_free(&list);
    return result;
}

static int show_page_of(struct visit *visit, const struct page *page, const char *name,
                        struct error *err)
{
    if (page->filter && visit_parameter(visit, page->filter))
        return error_usage(err, "This page is of one %s, and takes no other.", page->filter);
    g_autoptr(GString) lede = g_string_new(NULL);
    struct session *session = open_with_period(visit, page, name, lede, err);
    struct answers_page filled = {page->kind, name,         lede->str,
                                  true,       page->filter, .answers = json_array()};
    int result = session ? fill_page(visit, session, page, name, &filled, err) : -1;
    session_close(session);
    bool of_job = page->unloaded == UNLOADED_OF_JOB;
    if (result == 0 && page->unloaded)
        result = list_unloaded(visit, of_job ? NULL : name, of_job ? name : NULL, &filled, err);
    if (json_array_size(filled.unloaded) && !filled.tiles)
        json_array_clear(filled.answers); /* they only say that there are no runs */
    return result < 0 ? -1 : answers_render(visit, filled, err);
}

int page_of_site(struct visit *visit, G_GNUC_UNUSED const char *unused, struct error *err)
{
    static const struct page site = {"The site at a glance", NULL, PERIOD_WEEK,
                                     .parts = {&verdicts, &apps, &projects, &users, &latest}};
    static const struct page own = {"How your jobs use MPI", .parts = {&latest, &apps, &verdicts},
                                    UNLOADED_OF_USER};
    const char *name = config_text(visit->config, "site.name");
    return visit->viewer.is_staff ? show_page_of(visit, &site, name ? name : "MPI census", err)
                                  : show_page_of(visit, &own, visit->viewer.user, err);
}

#define PAGE(function, ...)                                                                        \
    int function(struct visit *visit, const char *name, struct error *err)                         \
    {                                                                                              \
        static const struct page page = {__VA_ARGS__};                                             \
        return show_page_of(visit, &page, name, err);                                              \
    }

PAGE(page_of_app, "Application", "app", PERIOD_MONTH,
     .parts = {&scaling, &history, &verdicts, &users, &latest})
PAGE(page_of_project, "Project", "project", PERIOD_MONTH,
     .parts = {&apps, &users, &verdicts, &latest})
PAGE(page_of_user, "User", "user", PERIOD_MONTH, .parts = {&latest, &apps, &projects, &verdicts},
     UNLOADED_OF_USER)
PAGE(page_of_host, "Host", "host", PERIOD_MONTH, .parts = {&latest, &apps, &users})
PAGE(page_of_job, "Job", "job", PERIOD_ALL, {&job_runs}, UNLOADED_OF_JOB)

int page_of_query(struct visit *visit, const char *name, struct error *err)
{
    struct request request;
    AUTO_TABLE table = {0};
    int result = question_answer(
        visit, name, (struct query_options){.points = PLOTTED_POINTS, .limit = PAGE_ROWS}, &request,
        &table, err);
    if (result == 0) {
        g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
        g_autoptr(GString) address = g_string_new(escaped);
        question_add_to_link(address, visit, "limit");
        g_autoptr(GPtrArray) clusters = answer_clusters(&table);
        struct answer_style style = {NULL, address->str, .has_table = true, .is_whole = true,
                                     .clusters = clusters};
        struct plot plot = {0};
        /* A curve through only some of a distribution's rows would be false. */
        bool is_whole = request.shape == SHAPE_TABLE ||
                        (!request.at_count && table_rows(&table) < request.options.limit);
        if (is_whole && table_rows(&table) && !table_column(&table, "run_id"))
            plot_from_query(&plot, &request, &table);
        struct answers_page page = {
            "Question",
            name,
            section_text(request.view, "question"),
            true,
            .answers = json_pack("[o]", answer_values(visit, style, &plot, &table)),
            .request = &request};
        const char *job = strcmp(name, "runs") == 0 ? visit_parameter(visit, "job") : NULL;
        if (job && job[0])
            result = list_unloaded(visit, NULL, job, &page, err);
        if (result == 0)
            result = answers_render(visit, page, err);
    }
    request_free(&request);
    return result;
}

int page_of_queries(struct visit *visit, G_GNUC_UNUSED const char *unused, struct error *err)
{
    AUTO_TABLE all = {0};
    AUTO_TABLE allowed = {0};
    if (query_list(visit->config, &all, err) < 0)
        return -1;
    table_add_column(&allowed, "query", UNIT_PLAIN);
    table_add_column(&allowed, "answers", UNIT_PLAIN);
    for (size_t row = 0; row < table_rows(&all); row++) {
        if (!viewer_may_ask(visit, table_text(&all, row, "query")))
            continue;
        table_add_text(&allowed, table_text(&all, row, "query"));
        table_add_text(&allowed, table_text(&all, row, "answers"));
    }
    json_t *answer =
        answer_values(visit, (struct answer_style){.has_table = true}, &(struct plot){0}, &allowed);
    return answers_render(
        visit,
        (struct answers_page){"The census", "Questions", .answers = json_pack("[o]", answer)}, err);
}
