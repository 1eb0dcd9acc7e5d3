/* Asks slurmrestd: which version it speaks, and then for the jobs of a period. */
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/schedulers/http.h"
#include "ingest/schedulers/source.h"

enum {
    OLDEST_VERSION = 38,
    FIRST_WITH_FLAGS = 40,
    NEWEST_VERSION = 45,
    LAST_POSSIBLE_VERSION = 999
};

enum {
    HTTP_OK = 200,
    HTTP_UNAUTHORISED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_TIMEOUT = 408,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERROR = 500,
    HTTP_NETWORK_AUTHENTICATION = 511
};

enum { LONGEST_MESSAGE = 300 };

static const char check_token[] = "check jobs.token_file and jobs.user; tokens expire";

/* Slurm's errors that another try will not fix. Any other may be a daemon that is restarting. */
static const struct {
    int64_t first, last;
    const char *hint;
} permanent_errors[] = {
    {1007, 1007, check_token},
    {2002, 2002, "the token's user needs Slurm's operator level to see all jobs"},
    {6000, 6999, check_token},
    {7007, 7007, "shorten jobs.window"},
    {9000, 9999, "check jobs.clusters and jobs.api_version"}};

/* The caller frees it. */
static char *first_line(FILE *file)
{
    char start[LONGEST_MESSAGE + 1] = "";
    fflush(file);
    if (pread(fileno(file), start, LONGEST_MESSAGE, 0) < 0)
        return g_strdup("");
    const char *line = g_strstrip(start);
    return g_strndup(line, strcspn(line, "\r\n"));
}

static int explain_status(const struct job_source *source, struct request *request, int status,
                          FILE *reply, struct error *err)
{
    bool refused = status == HTTP_UNAUTHORISED || status == HTTP_FORBIDDEN ||
                   status == HTTP_NETWORK_AUTHENTICATION;
    const char *hint = refused                    ? check_token
                       : status == HTTP_NOT_FOUND ? "check jobs.url and jobs.api_version"
                                                  : NULL;
    request->may_retry = status == HTTP_TIMEOUT || status == HTTP_TOO_MANY ||
                         (status >= HTTP_SERVER_ERROR && !refused);
    g_autofree char *message = first_line(reply);
    bool is_plain = *message && !strchr("{<", *message);
    return error_set(err, "%s: HTTP %d%s%s%s%s", source->name, status, is_plain ? ": " : "",
                     is_plain ? message : "", hint ? "; " : "", hint ? hint : "");
}

/* N for "v0.0.N" and then `rest`, with or without a closing slash; otherwise 0. */
static int version_in(const char *text, const char *rest)
{
    const char *prefix = "v0.0.";
    if (!g_str_has_prefix(text, prefix))
        return 0;
    char *end;
    long version = strtol(text + strlen(prefix), &end, 10);
    if (!g_str_has_prefix(end, rest) || version < 1 || version > LAST_POSSIBLE_VERSION)
        return 0;
    end += strlen(rest);
    return !*end || strcmp(end, "/") == 0 ? (int)version : 0;
}

static int choose_version(struct job_source *source, json_t *paths, struct error *err)
{
    const char *prefix = "/slurmdb/";
    int unknown = 0;
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at)) {
        const char *path = json_object_iter_key(at);
        int version =
            g_str_has_prefix(path, prefix) ? version_in(path + strlen(prefix), "/jobs") : 0;
        if (version >= OLDEST_VERSION && version <= NEWEST_VERSION)
            source->api_version = MAX(source->api_version, version);
        else if (version)
            unknown = version;
    }
    if (source->api_version)
        return 0;
    if (!unknown)
        return error_set(err,
                         "%s serves no /slurmdb/VERSION/jobs: start slurmrestd with its "
                         "slurmdbd plugin",
                         source->name);
    return error_set(err,
                     "%s serves v0.0.%d, and this release knows v0.0.%d to v0.0.%d: leave "
                     "jobs.url out to use sacct, or try it with jobs.api_version",
                     source->name, unknown, OLDEST_VERSION, NEWEST_VERSION);
}

static int discover_version(struct job_source *source, struct request *request, FILE *reply,
                            struct error *err)
{
    int status = http_get(source, "/openapi/v3", reply, &request->may_retry, err);
    if (status != HTTP_OK)
        return status < 0 ? -1 : explain_status(source, request, status, reply, err);
    rewind(reply);
    json_auto_t *description = json_loadf(reply, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *paths = json_object_get(description, "paths");
    return json_is_object(paths)
               ? choose_version(source, paths, err)
               : error_set(err, "%s does not answer as slurmrestd does: check jobs.url",
                           source->name);
}

static int find_version(struct job_source *source, struct request *request, struct error *err)
{
    const char *given = config_text(source->config, "jobs.api_version");
    if (given) {
        source->api_version = version_in(given, "");
        if (source->api_version < OLDEST_VERSION)
            return error_set(err, "jobs.api_version: '%s' is not v0.0.%d or later", given,
                             OLDEST_VERSION);
        return 0;
    }
    FILE *reply = source_scratch_file(err);
    if (!reply)
        return -1;
    int result = discover_version(source, request, reply, err);
    fclose(reply);
    return result;
}

static char *jobs_path(const struct job_source *source, const struct request *request)
{
    GString *path = g_string_new(NULL);
    g_string_append_printf(path, "/slurmdb/v0.0.%d/jobs?start_time=uts%lld&end_time=uts%lld",
                           source->api_version, (long long)request->from, (long long)request->to);
    if (!config_bool(source->config, "jobs.steps"))
        g_string_append(path, "&skip_steps=true");
    /* Without these, Slurm may hide requeued attempts and clip times to the period. The older
     * versions do neither, and refuse them. */
    if (source->api_version >= FIRST_WITH_FLAGS)
        g_string_append(
            path, "&show_duplicates=true&disable_truncate_usage_time=true&scheduler_unset=true");
    const char *clusters = config_text(source->config, "jobs.clusters");
    if (clusters) {
        g_string_append(path, "&cluster=");
        g_string_append_uri_escaped(path, clusters, NULL, FALSE);
    }
    return g_string_free(path, FALSE);
}

static int explain_slurm_error(struct request *request, int64_t number, struct error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(permanent_errors); i++)
        if (number >= permanent_errors[i].first && number <= permanent_errors[i].last)
            return error_set(err, "%s; %s", err->text, permanent_errors[i].hint);
    request->may_retry = true;
    return -1;
}

/* An error in the body says more than the status, and may come with any status. */
static int load_reply(const struct job_source *source, struct request *request, int status,
                      FILE *reply, struct error *err)
{
    g_autofree char *start = first_line(reply);
    bool is_json = *start == '{';
    int64_t slurm_error = 0;
    int result = is_json ? source_load(source, request, reply, &slurm_error, err) : -1;
    if (request->loader && request->loader->failed)
        return -1;
    if (slurm_error)
        return explain_slurm_error(request, slurm_error, err);
    if (status != HTTP_OK)
        return explain_status(source, request, status, reply, err);
    request->may_retry = result < 0;
    return is_json ? result : error_set(err, "%s: the reply is not JSON", source->name);
}

int rest_fetch(struct job_source *source, struct request *request, struct error *err)
{
    if (!source->api_version && find_version(source, request, err) < 0)
        return -1;
    FILE *reply = source_scratch_file(err);
    if (!reply)
        return -1;
    g_autofree char *path = jobs_path(source, request);
    int status = http_get(source, path, reply, &request->may_retry, err);
    int result = status < 0 ? -1 : load_reply(source, request, status, reply, err);
    fclose(reply);
    return result;
}
