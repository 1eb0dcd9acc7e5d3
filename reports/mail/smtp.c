#include "reports/mail/smtp.h"

#include <curl/curl.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

enum { CREDENTIALS_LIMIT = 64 << 10, REPLY_LENGTH = 200, MILLISECONDS = 1000 };

struct smtp {
    CURL *curl;
    char *url;
    char failure[CURL_ERROR_SIZE];

    /* Of the present message. */
    const struct smtp_message *message;
    struct error *err;
    size_t bytes_read;
    bool stopped;             /* by before_sending() */
    bool recipient_named;     /* so a refusal concerns only this message */
    char reply[REPLY_LENGTH]; /* the server's first refusal */
};

static bool starts_with_any_case(const char *string, const char *prefix)
{
    return strncasecmp(string, prefix, strlen(prefix)) == 0;
}

static int check_url(const char *url, struct error *err)
{
    if (!url)
        return error_set(err, "no mail server is set: set mail.server, as smtp://HOST:PORT");
    if (strchr(url, '@'))
        return error_set(err, "mail.server holds an account: put that in mail.credentials");
    if (!starts_with_any_case(url, "smtp://") && !starts_with_any_case(url, "smtps://"))
        return error_set(err, "mail.server: '%s' must start with smtp:// or smtps://", url);
    return 0;
}

static int set_credentials(CURL *curl, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_mode & S_IROTH)
        return error_set(err, "anyone can read the password in %s: chmod 600 it", path);
    g_autofree char *text = file_read_text(path, CREDENTIALS_LIMIT, err);
    if (!text)
        return -1;
    size_t length = strlen(text);
    char *rest = g_strstrip(text);
    const char *account = g_strstrip(strsep(&rest, "\n"));
    const char *password = rest ? g_strstrip(rest) : "";
    int result = 0;
    if (!password[0] || strchr(password, '\n'))
        result = error_set(err, "%s must have two lines: the account, and the password", path);
    curl_easy_setopt(curl, CURLOPT_USERNAME, account);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
    explicit_bzero(text, length);
    return result;
}

/* libcurl gives only the reply's code, and not which command it answered. */
static int on_smtp_line(CURL *curl, curl_infotype type, char *data, size_t length, void *context)
{
    (void)curl;
    struct smtp *smtp = context;
    if (type == CURLINFO_HEADER_OUT && length > strlen("RCPT") &&
        starts_with_any_case(data, "RCPT")) {
        smtp->recipient_named = true;
        smtp->reply[0] = '\0';
    }
    if (type == CURLINFO_HEADER_IN && length && strchr("45", data[0]) && !smtp->reply[0]) {
        length = MIN(length, sizeof smtp->reply - 1);
        memcpy(smtp->reply, data, length);
        smtp->reply[length] = '\0';
        smtp->reply[strcspn(smtp->reply, "\r\n")] = '\0';
    }
    return 0;
}

static size_t read_message(char *buffer, size_t size, size_t count, void *context)
{
    struct smtp *smtp = context;
    const struct smtp_message *message = smtp->message;
    if (!smtp->bytes_read && message->before_sending &&
        message->before_sending(message->context, smtp->err) < 0) {
        smtp->stopped = true;
        return CURL_READFUNC_ABORT;
    }
    size_t length = MIN(size * count, message->data->len - smtp->bytes_read);
    memcpy(buffer, message->data->str + smtp->bytes_read, length);
    smtp->bytes_read += length;
    return length;
}

static int configure(struct smtp *smtp, const struct config *config, struct error *err)
{
    CURL *curl = smtp->curl;
    bool tls = config_bool(config, "mail.tls");
    const char *ca_file = config_text(config, "mail.ca_file");
    const char *credentials = config_text(config, "mail.credentials");
    long timeout = lround(fmin(config_number(config, "mail.timeout") * MILLISECONDS, INT_MAX));
    curl_easy_setopt(curl, CURLOPT_URL, smtp->url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)(tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout);
    /* On a reused connection that has died, libcurl would quietly try again. */
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, smtp->failure);
    curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, on_smtp_line);
    curl_easy_setopt(curl, CURLOPT_DEBUGDATA, smtp);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_message);
    curl_easy_setopt(curl, CURLOPT_READDATA, smtp);
    if (ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    if (credentials && !tls && !starts_with_any_case(smtp->url, "smtps://"))
        return error_set(err, "mail.credentials would travel unencrypted: turn mail.tls on");
    if (credentials && set_credentials(curl, credentials, err) < 0)
        return error_context(err, "mail.credentials");
    return 0;
}

struct smtp *smtp_new(const struct config *config, struct error *err)
{
    const char *url = config_text(config, "mail.server");
    if (check_url(url, err) < 0)
        return NULL;
    struct smtp *smtp = g_malloc0(sizeof *smtp);
    smtp->url = g_strdup(url);
    smtp->curl = curl_easy_init();
    if ((smtp->curl ? configure(smtp, config, err) : error_set(err, "cannot start libcurl")) == 0)
        return smtp;
    smtp_free(smtp);
    return NULL;
}

void smtp_free(struct smtp *smtp)
{
    if (!smtp)
        return;
    curl_easy_cleanup(smtp->curl);
    free(smtp->url);
    free(smtp);
}

static const char *remedy(CURLcode code)
{
    switch (code) {
    case CURLE_USE_SSL_FAILED:
        return "; for a relay on this machine, set mail.tls = no";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return "; check the server's name and mail.ca_file";
    case CURLE_LOGIN_DENIED:
        return "; check mail.credentials";
    default:
        return "";
    }
}

static int perform(struct smtp *smtp, const struct smtp_message *message, struct error *err)
{
    smtp->message = message;
    smtp->err = err;
    smtp->bytes_read = 0;
    smtp->stopped = smtp->recipient_named = false;
    smtp->failure[0] = smtp->reply[0] = '\0';
    curl_easy_setopt(smtp->curl, CURLOPT_UPLOAD, (long)(message != NULL));
    CURLcode code = curl_easy_perform(smtp->curl);
    if (code == CURLE_OK || smtp->stopped)
        return code == CURLE_OK ? 0 : -1;
    if (smtp->reply[0])
        return error_set(err, "%s said: %s%s", smtp->url, smtp->reply, remedy(code));
    return error_set(err, "%s: %s%s", smtp->url,
                     smtp->failure[0] ? smtp->failure : curl_easy_strerror(code), remedy(code));
}

static enum smtp_result classify_failure(const struct smtp *smtp)
{
    if (smtp->stopped || !smtp->recipient_named)
        return SMTP_DOWN;
    if (!smtp->reply[0])
        return smtp->bytes_read ? SMTP_UNCERTAIN : SMTP_DEFERRED;
    /* A refusal to relay is an error in the site's set-up, so the message is tried again later. */
    bool policy = g_str_has_prefix(smtp->reply, "530") || strstr(smtp->reply, " 5.7.");
    return smtp->reply[0] == '5' && !policy ? SMTP_REFUSED : SMTP_DEFERRED;
}

enum smtp_result smtp_send(struct smtp *smtp, const struct smtp_message *message, struct error *err)
{
    struct curl_slist *recipients = curl_slist_append(NULL, message->to);
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_FROM, message->from);
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_RCPT, recipients);
    int result = perform(smtp, message, err);
    curl_easy_setopt(smtp->curl, CURLOPT_MAIL_RCPT, NULL);
    curl_slist_free_all(recipients);
    return result == 0 ? SMTP_SENT : classify_failure(smtp);
}

int smtp_check(struct smtp *smtp, struct error *err)
{
    curl_easy_setopt(smtp->curl, CURLOPT_CUSTOMREQUEST, "NOOP");
    curl_easy_setopt(smtp->curl, CURLOPT_NOBODY, 1L);
    int result = perform(smtp, NULL, err);
    curl_easy_setopt(smtp->curl, CURLOPT_CUSTOMREQUEST, NULL);
    curl_easy_setopt(smtp->curl, CURLOPT_NOBODY, 0L);
    return result;
}
