/* Asks slurmrestd: which version it speaks, and then for the jobs of a period. */
#include <curl/curl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/jobs/http.h"
#include "ingest/jobs/source.h"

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

enum { LONGEST_COMPLAINT = 300 };

static const char check_token[] = "check jobs.token_file and jobs.user; tokens expire";

/* Slurm's errors that another try will not mend. Any other may be a daemon that is restarting. */
static const struct {
    int64_t first, last;
    const char *remedy;
} lasting_errors[] = {{1007, 1007, check_token},
                      {2002, 2002, "the token's user needs Slurm's operator level to see all jobs"},
                      {6000, 6999, check_token},
                      {7007, 7007, "shorten jobs.window"},
                      {9000, 9999, "check jobs.clusters and jobs.api_version"}};

/* The caller frees it. */
static char *first_line(FILE *file)
{
    char start[LONGEST_COMPLAINT + 1] = "";
    fflush(file);
    if (pread(fileno(file), start, LONGEST_COMPLAINT, 0) < 0)
        return mem_strdup("");
    const char *line = string_trim(start);
    return mem_strndup(line, strcspn(line, "\r\n"));
}

static int refuse_status(const struct job_source *source, struct request *request, int status,
                         FILE *reply, struct error *err)
{
    bool refused = status == HTTP_UNAUTHORISED || status == HTTP_FORBIDDEN ||
                   status == HTTP_NETWORK_AUTHENTICATION;
    const char *remedy = refused                    ? check_token
                         : status == HTTP_NOT_FOUND ? "check jobs.url and jobs.api_version"
                                                    : NULL;
    request->may_pass = status == HTTP_TIMEOUT || status == HTTP_TOO_MANY ||
                        (status >= HTTP_SERVER_ERROR && !refused);
    char *complaint = first_line(reply);
    bool is_plain = *complaint && !strchr("{<", *complaint);
    error_set(err, "%s: HTTP %d%s%s%s%s", source->name, status, is_plain ? ": " : "",
              is_plain ? complaint : "", remedy ? "; " : "", remedy ? remedy : "");
    free(complaint);
    return -1;
}

/* N for "v0.0.N" and then `rest`, with or without a closing slash; otherwise 0. */
static int version_in(const char *text, const char *rest)
{
    const char *prefix = "v0.0.";
    if (!string_starts_with(text, prefix))
        return 0;
    char *end;
    long version = strtol(text + strlen(prefix), &end, 10);
    if (!string_starts_with(end, rest) || version < 1 || version > LAST_POSSIBLE_VERSION)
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
            string_starts_with(path, prefix) ? version_in(path + strlen(prefix), "/jobs") : 0;
        if (version >= OLDEST_VERSION && version <= NEWEST_VERSION)
            source->api_version = version > source->api_version ? version : source->api_version;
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
    int status = http_get(source, "/openapi/v3", reply, &request->may_pass, err);
    if (status != HTTP_OK)
        return status < 0 ? -1 : refuse_status(source, request, status, reply, err);
    rewind(reply);
    json_t *description = json_loadf(reply, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *paths = json_object_get(description, "paths");
    int result =
        json_is_object(paths)
            ? choose_version(source, paths, err)
            : error_set(err, "%s does not answer as slurmrestd does: check jobs.url", source->name);
    json_decref(description);
    return result;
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
    struct text path = {0};
    text_printf(&path, "/slurmdb/v0.0.%d/jobs?start_time=uts%lld&end_time=uts%lld",
                source->api_version, (long long)request->from, (long long)request->to);
    if (!config_bool(source->config, "jobs.steps"))
        text_add(&path, "&skip_steps=true");
    /* Without these, Slurm may hide requeued attempts and clip times to the period. The older
     * versions do neither, and refuse them. */
    if (source->api_version >= FIRST_WITH_FLAGS)
        text_add(&path,
                 "&show_duplicates=true&disable_truncate_usage_time=true&scheduler_unset=true");
    const char *clusters = config_text(source->config, "jobs.clusters");
    if (clusters) {
        char *escaped = curl_easy_escape(NULL, clusters, 0);
        text_printf(&path, "&cluster=%s", escaped ? escaped : "");
        curl_free(escaped);
    }
    return text_take(&path);
}

static int explain_slurm_error(struct request *request, int64_t number, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(lasting_errors); i++)
        if (number >= lasting_errors[i].first && number <= lasting_errors[i].last)
            return error_set(err, "%s; %s", err->text, lasting_errors[i].remedy);
    request->may_pass = true;
    return -1;
}

/* An error in the body says more than the status, and may come with any status. */
static int load_reply(const struct job_source *source, struct request *request, int status,
                      FILE *reply, struct error *err)
{
    char *start = first_line(reply);
    bool is_json = *start == '{';
    free(start);
    int64_t slurm_error = 0;
    int result = is_json ? source_load(source, request, reply, &slurm_error, err) : -1;
    if (request->loader && request->loader->failed)
        return -1;
    if (slurm_error)
        return explain_slurm_error(request, slurm_error, err);
    if (status != HTTP_OK)
        return refuse_status(source, request, status, reply, err);
    request->may_pass = result < 0;
    return is_json ? result : error_set(err, "%s: the reply is not JSON", source->name);
}

int rest_fetch(struct job_source *source, struct request *request, struct error *err)
{
    if (!source->api_version && find_version(source, request, err) < 0)
        return -1;
    FILE *reply = source_scratch_file(err);
    if (!reply)
        return -1;
    char *path = jobs_path(source, request);
    int status = http_get(source, path, reply, &request->may_pass, err);
    int result = status < 0 ? -1 : load_reply(source, request, status, reply, err);
    free(path);
    fclose(reply);
    return result;
}
