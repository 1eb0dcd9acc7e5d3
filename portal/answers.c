#include "portal/answers.h"

#include <string.h>

#include "portal/links.h"
#include "portal/question.h"
#include "queries/sql.h"
#include "reports/page.h"

const struct period_choice periods[PERIODS] = {
    {"7d", "7 days"}, {"30d", "30 days"}, {"365d", "a year"}, {"", "all"}};

enum offer {
    TO_ALL,
    TO_STAFF,
    IF_TAKEN, /* by the page's query */
    FOLDED    /* under "More filters", while it is empty */
};

/* The form's boxes. Any other parameter that is given gets one too, so that none acts unseen. */
static const struct box {
    const char *name, *label, *example;
    enum offer offer;
} boxes[] = {{"from", "From", "30d, a date", TO_ALL},
             {"to", "Until", "a date", TO_ALL},
             {"app", "Application", "", TO_ALL},
             {"project", "Project", "", TO_ALL},
             {"user", "User", "", TO_STAFF},
             {"cluster", "Cluster", "", TO_STAFF},
             {"by", "Group by", "week", IF_TAKEN},
             {"function", "Function", "Allreduce", IF_TAKEN},
             {"faster", "Faster by", "10%", IF_TAKEN},
             {"on", "Changed on", "a date", IF_TAKEN},
             {"partition", "Partition", "", FOLDED},
             {"job", "Job", "", FOLDED},
             {"host", "Host", "", FOLDED},
             {"library", "Library", "Open MPI", FOLDED},
             {"thread-level", "Thread level", "multiple", FOLDED},
             {"uses", "Uses", "Alltoall", FOLDED},
             {"state", "State", "timeout", FOLDED},
             {"verdict", "Verdict", "waiting", FOLDED}};

GPtrArray *answer_clusters(const struct table *table)
{
    GPtrArray *clusters = g_ptr_array_new_with_free_func(free);
    for (size_t row = 0; table_column(table, "cluster") && row < table_rows(table); row++)
        g_ptr_array_add(clusters, g_strdup(table_text(table, row, "cluster")));
    return clusters;
}

struct linking {
    const struct visit *visit;
    const GPtrArray *clusters;
};

/* A table of all times leads to pages of all times, whatever their usual period. */
static char *cell_link(const void *context, size_t row, const char *column, const char *text)
{
    const struct linking *linking = context;
    bool is_hosts = strcmp(column, "hosts") == 0; /* "node7 +3" */
    g_autofree char *name = g_strndup(text, strcspn(text, is_hosts ? " " : ""));
    bool has_cluster = linking->clusters && row < linking->clusters->len &&
                       choice_index(column, "job_id|host|hosts") >= 0;
    return link_for_cell(linking->visit, is_hosts ? "host" : column, name,
                         has_cluster ? linking->clusters->pdata[row] : NULL, true);
}

/* The visit's own page with one parameter set, and without those that `goes` is true of. */
static char *link_with(const struct visit *visit, const char *name, const char *value,
                       bool (*goes)(const char *name))
{
    g_autofree char *here = link_here(visit);
    GString *link = g_string_new(here);
    for (size_t i = 0; i < visit->parameter_count; i++) {
        const struct parameter *given = &visit->parameters[i];
        if (given->value[0] && !goes(given->name))
            link_add(link, given->name, given->value);
    }
    link_add(link, name, value);
    return g_string_free(link, FALSE);
}

static bool is_sort(const char *name)
{
    return strcmp(name, "sort") == 0;
}

static bool is_option(const char *name)
{
    return query_option(&(struct query_options){0}, name) != NULL;
}

static char *sorting_link(const void *context, const char *column)
{
    return link_with(((const struct linking *)context)->visit, "sort", column, is_sort);
}

static json_t *address_value(const struct visit *visit, const char *route, const char *address,
                             const char *format)
{
    if (!address)
        return json_null();
    g_autofree char *start = link_to(visit, route, NULL);
    GString *link = g_string_append(g_string_new(start), address);
    link_add(link, "format", format);
    return template_take_string(g_string_free(link, FALSE));
}

/* A note gives an option with its value, as in "--view unused". Here that is "view=unused". */
static char *note_for_page(const char *note)
{
    g_autoptr(GRegex) option = g_regex_new("(?<![^ (])--([a-z-]+) ", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(option, note, -1, 0, "\\1=", 0, NULL);
}

json_t *answer_values(struct visit *visit, struct answer_style style, struct plot *plot,
                      const struct table *table)
{
    struct linking linking = {visit, style.clusters};
    struct page_links links = {&linking, cell_link, style.is_whole ? sorting_link : NULL};
    json_t *notes = json_array();
    bool is_synthetic = false;
    for (size_t i = 0; i < table->note_count; i++) {
        if (strcmp(table->notes[i], synthetic_note) == 0)
            is_synthetic = true;
        else
            json_array_append_new(
                notes,
                json_pack("{so}", "note", template_take_string(note_for_page(table->notes[i]))));
    }
    bool has_table = table_rows(table) && (style.has_table || !plot->mark_count);
    return json_pack("{so so so so sb so so so}", "title", template_string(style.title), "table",
                     has_table ? page_linked_table(table, SIZE_MAX, &links) : json_null(), "plot",
                     page_take_plot(plot), "notes", notes, "is_synthetic", is_synthetic, "whole",
                     address_value(visit, "/query/", style.is_whole ? NULL : style.address, NULL),
                     "csv", address_value(visit, "/api/query/", style.address, "csv"), "json",
                     address_value(visit, "/api/query/", style.address, NULL));
}

static bool is_offered(const struct visit *visit, const struct answers_page *page,
                       const struct box *box)
{
    if (box->offer == IF_TAKEN)
        return page->request && section_has(page->request->view, "options", box->name);
    return (visit->viewer.is_staff || box->offer != TO_STAFF) &&
           g_strcmp0(box->name, page->own_filter) != 0;
}

static bool has_box(const struct visit *visit, const struct answers_page *page,
                    const struct parameter *given)
{
    for (size_t i = 0; i < G_N_ELEMENTS(boxes); i++)
        if (strcmp(boxes[i].name, given->name) == 0)
            return is_offered(visit, page, &boxes[i]) &&
                   given->value == visit_parameter(visit, given->name);
    return false;
}

static void add_choice(json_t *choices, const char *name, char *link, bool is_chosen)
{
    json_array_append_new(choices, json_pack("{so so sb}", "name", template_string(name), "link",
                                             template_take_string(link), "is_chosen", is_chosen));
}

static json_t *period_values(const struct visit *visit)
{
    const char *from = "";
    bool has_end = false;
    for (size_t i = 0; i < visit->parameter_count; i++) {
        const struct parameter *given = &visit->parameters[i];
        if (given->value[0] && strcmp(given->name, "from") == 0)
            from = given->value;
        else
            has_end |= given->value[0] && link_is_period(given->name);
    }
    json_t *values = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        add_choice(values, periods[i].name,
                   link_with(visit, "from", periods[i].from, link_is_period),
                   !has_end && strcmp(from, periods[i].from) == 0);
    return values;
}

/* One view's options and columns are not another's, so only the filters go along. */
static json_t *view_values(const struct visit *visit, const struct request *request)
{
    json_t *values = json_array();
    for (guint i = 0; request && i < request->query.sections->len; i++) {
        const struct section *view = request->query.sections->pdata[i];
        if (strcmp(view->kind, "view") == 0)
            add_choice(values, view->name, link_with(visit, "view", view->name, is_option),
                       view == request->view);
    }
    return values;
}

static void add_box(json_t *list, const struct box *box, const char *value)
{
    json_array_append_new(list, json_pack("{so so ss so}", "name", template_string(box->name),
                                          "label", template_string(box->label), "example",
                                          box->example, "value", template_string(value)));
}

static json_t *form_values(const struct visit *visit, const struct answers_page *page)
{
    json_t *shown = json_array(), *folded = json_array(), *hidden = json_array();
    for (const struct box *box = boxes; box < boxes + G_N_ELEMENTS(boxes); box++) {
        const char *value = visit_parameter(visit, box->name);
        value = value ? value : "";
        if (is_offered(visit, page, box))
            add_box(box->offer == FOLDED && !value[0] ? folded : shown, box, value);
    }
    for (size_t i = 0; i < visit->parameter_count; i++) {
        const struct parameter *given = &visit->parameters[i];
        if (given->value[0] && !has_box(visit, page, given))
            add_box(choice_index(given->name, "view|sort") < 0 ? shown : hidden,
                    &(struct box){given->name, given->name, "", TO_ALL}, given->value);
    }
    json_t *views = view_values(visit, page->request);
    return json_pack("{so so so so so sb so}", "action", template_take_string(link_here(visit)),
                     "boxes", shown, "folded", folded, "hidden", hidden, "periods",
                     period_values(visit), "has_views", json_array_size(views) > 1, "views", views);
}

int answers_render(struct visit *visit, struct answers_page page, struct error *err)
{
    bool is_synthetic = false;
    for (size_t i = 0; i < json_array_size(page.answers); i++)
        is_synthetic |=
            json_is_true(json_object_get(json_array_get(page.answers, i), "is_synthetic"));
    if (page.tiles) {
        double runs = json_number_value(json_object_get(page.tiles, "runs"));
        double partial = json_number_value(json_object_get(page.tiles, "partial_runs"));
        json_object_set_new(page.tiles, "is_one", json_boolean(runs == 1));
        json_object_set_new(page.tiles, "has_partial", json_boolean(partial > 0));
    }
    g_autofree char *navigation = links_navigation(visit, NULL, NULL, err);
    json_auto_t *values =
        json_pack("{so so so so so so so so sb so}", "navigation",
                  template_markup(navigation ? navigation : ""), "kind", template_string(page.kind),
                  "heading", template_string(page.title), "lede", template_string(page.lede),
                  "synthetic", template_string(is_synthetic ? synthetic_note : NULL), "form",
                  page.has_form ? form_values(visit, &page) : json_null(), "tiles",
                  page.tiles ? page.tiles : json_null(), "answers", page.answers, "has_unloaded",
                  json_array_size(page.unloaded) > 0, "unloaded",
                  page.unloaded ? page.unloaded : json_null());
    return navigation ? page_render(visit->body, page.title, "portal/answers.html",
                                    "portal/portal.css", values, err)
                      : -1;
}
