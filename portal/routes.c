/* Which address gives what. docs/portal.md has the same list. */
#include "portal/routes.h"

#include <string.h>

#include "base/escape.h"
#include "portal/links.h"
#include "portal/pages.h"
#include "portal/question.h"
#include "portal/run_pages.h"
#include "portal/viewer.h"
#include "reports/page.h"

/* A path that ends with a slash is followed by a name, but for the front page's. */
static const struct {
    const char *path;
    int (*answer)(struct visit *visit, const char *name, struct error *err);
} routes[] = {
    {"/", page_of_site},        {"/apps/", page_of_app},          {"/projects/", page_of_project},
    {"/users/", page_of_user},  {"/hosts/", page_of_host},        {"/jobs/", page_of_job},
    {"/runs/", page_of_run},    {"/compare", page_of_comparison}, {"/query", page_of_queries},
    {"/query/", page_of_query}, {"/api/query/", question_send}};

/* A web server in front may pass on the portal's own path, or take it off. */
static void take_off_root(struct visit *visit)
{
    g_autofree char *root = link_root(visit->config);
    size_t length = strlen(root);
    if (strncmp(visit->path, root, length) == 0 && strchr("/", visit->path[length]))
        visit->path = visit->path[length] ? visit->path + length : "/";
}

static int follow_route(struct visit *visit, struct error *err)
{
    if (strcmp(visit->method, "GET") != 0 && strcmp(visit->method, "HEAD") != 0) {
        visit_add_header(visit, "Allow", "GET, HEAD");
        return visit_refuse(visit, HTTP_BAD_METHOD, err, "The portal can only be read.");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        size_t length = strlen(routes[i].path);
        bool takes_name = length > 1 && routes[i].path[length - 1] == '/';
        if (strncmp(visit->path, routes[i].path, length) == 0 &&
            takes_name == (visit->path[length] != '\0'))
            return routes[i].answer(visit, visit->path + length, err);
    }
    return visit_refuse(visit, HTTP_NOT_FOUND, err, "There is no such page.");
}

/* What a command line calls "--from" is "from" here. */
static char *without_dashes(const char *message)
{
    g_autoptr(GRegex) dashes = g_regex_new("(?<![^ ])--(?=[a-z])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(dashes, message, -1, 0, "", 0, NULL);
}

/* What has gone wrong within the portal is for its log alone. */
static void refuse(struct visit *visit, struct error *err)
{
    if (visit->status == HTTP_OK)
        visit->status = err->usage ? HTTP_BAD_REQUEST : HTTP_FAILED;
    if (visit->status == HTTP_FAILED)
        notice("%s: %s", visit->path, err->text);
    g_autofree char *reason = without_dashes(
        visit->status == HTTP_FAILED ? "The portal has failed, and its log says why." : err->text);
    g_string_truncate(visit->body, 0);
    if (g_str_has_prefix(visit->path, "/api/")) {
        visit->content_type = "application/json";
        escape_json(g_string_append(visit->body, "{\"error\": "), reason);
        g_string_append(visit->body, "}\n");
        return;
    }
    struct error ignored;
    g_autofree char *navigation =
        visit->viewer.user ? links_navigation(visit, NULL, NULL, &ignored) : NULL;
    json_auto_t *values =
        json_pack("{so si so so}", "navigation", template_markup(navigation ? navigation : ""),
                  "status", visit->status, "reason", template_string(reason), "home",
                  template_take_string(link_to(visit, "/", NULL)));
    if (page_render(visit->body, "No page", "portal/refusal.html", "portal/portal.css", values,
                    err) < 0)
        notice("%s", err->text);
}

void routes_answer(struct visit *visit)
{
    struct error err = {0};
    visit->status = HTTP_OK;
    visit->content_type = "text/html; charset=utf-8";
    take_off_root(visit);
    if (viewer_identify(visit, &err) < 0 || follow_route(visit, &err) < 0)
        refuse(visit, &err);
}
