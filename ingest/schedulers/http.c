#include "ingest/schedulers/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "build_info.h"

enum { LARGEST_TOKEN_FILE = 64 << 10, CONNECT_SECONDS = 20, MILLISECONDS = 1000 };
#define LARGEST_REPLY (INT64_C(8) << 30)

static const char socket_prefix[] = "unix:";

static const CURLcode temporary_failures[] = {
    CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
    CURLE_PARTIAL_FILE,         CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,
    CURLE_RECV_ERROR,           CURLE_HTTP2,           CURLE_HTTP2_STREAM};

static bool is_one_word(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isgraph((unsigned char)*c))
            return false;
    return *text;
}

static void add_header(struct curl_slist **headers, const char *name, const char *value)
{
    g_autofree char *line = g_strdup_printf("%s: %s", name, value);
    *headers = curl_slist_append(*headers, line);
}

/* The file is read for each request, since another program may renew it. */
static int add_token(struct curl_slist **headers, const char *path, struct error *err)
{
    const char *label = "SLURM_JWT=";
    g_autofree char *text = file_read_text(path, LARGEST_TOKEN_FILE, err);
    if (!text)
        return error_context(err, "jobs.token_file");
    const char *token = strstr(text, label) ? strstr(text, label) + strlen(label) : text;
    token = g_strstrip((char *)token);
    if (!is_one_word(token))
        return error_set(err, "%s does not hold one token, as 'scontrol token' prints it", path);
    add_header(headers, "X-SLURM-USER-TOKEN", token);
    return 0;
}

static int add_identity(const struct config *config, struct curl_slist **headers, struct error *err)
{
    const char *token_file = config_text(config, "jobs.token_file");
    const char *user = config_text(config, "jobs.user");
    if (!token_file) /* on a socket, slurmrestd can ask the kernel who is there */
        return 0;
    const struct passwd *self = user ? NULL : getpwuid(geteuid());
    user = self ? self->pw_name : user;
    if (!user || !is_one_word(user))
        return error_set(err, "set jobs.user to the name of the user that the token is for");
    add_header(headers, "X-SLURM-USER-NAME", user);
    return add_token(headers, token_file, err);
}

static int set_address(CURL *curl, const char *base, const char *path, struct error *err)
{
    if (g_str_has_prefix(base, socket_prefix)) {
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, base + strlen(socket_prefix));
        base = "http://localhost";
    } else if (!g_str_has_prefix(base, "http://") && !g_str_has_prefix(base, "https://")) {
        return error_set(err,
                         "jobs.url: '%s' does not start with https://, http:// or unix:", base);
    }
    int length = (int)strlen(base) - g_str_has_suffix(base, "/");
    g_autofree char *url = g_strdup_printf("%.*s%s", length, base, path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    return 0;
}

static size_t keep_body(char *bytes, size_t size, size_t count, void *file)
{
    return ftello(file) > LARGEST_REPLY ? 0 : fwrite(bytes, size, count, file);
}

static void set_options(CURL *curl, const struct job_source *source, FILE *body)
{
    const char *ca_file = config_text(source->config, "jobs.ca_file");
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(source->timeout_seconds * MILLISECONDS));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "mpicensus/" MPICENSUS_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
}

static const char *hint_for(CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "; jobs.ca_file names the certificates to trust";
    case CURLE_OPERATION_TIMEDOUT:
        return "; raise jobs.timeout, or shorten jobs.window";
    case CURLE_WRITE_ERROR:
        return "; the scratch folder (TMPDIR) is full, or the reply is over 8 GiB";
    default:
        return "";
    }
}

static int perform(CURL *curl, const char *base, bool *may_retry, struct error *err)
{
    char detail[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(temporary_failures); i++)
        *may_retry |= code == temporary_failures[i];
    if (code != CURLE_OK)
        return error_set(err, "%s: %s%s", base, *detail ? detail : curl_easy_strerror(code),
                         hint_for(code));
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

int http_get(const struct job_source *source, const char *path, FILE *body, bool *may_retry,
             struct error *err)
{
    const struct config *config = source->config;
    const char *base = config_text(config, "jobs.url");
    struct curl_slist *headers = NULL;
    CURL *curl = curl_easy_init();
    *may_retry = false;
    if (!curl)
        return error_set(err, "cannot start libcurl");
    add_header(&headers, "Accept", "application/json");
    int result = -1;
    if (set_address(curl, base, path, err) == 0 && add_identity(config, &headers, err) == 0) {
        set_options(curl, source, body);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        result = perform(curl, base, may_retry, err);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return result;
}
