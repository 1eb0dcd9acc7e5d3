#include "reports/mail/mime.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

/* Quoted-printable text never holds "=_". */
#define BOUNDARY "=_mpicensus"

enum { LINE_WIDTH = 76, LONGEST_PLAIN_HEADER = 200, ESCAPE_WIDTH = 3 };
/* An encoded word, its frame and a header's name fit on one line. */
enum { WORD_BYTES = 39 };

void mail_content_free(struct mail_content *content)
{
    free(content->subject);
    free(content->text);
    free(content->html);
    *content = (struct mail_content){0};
}

/* RFC 2047. A word holds whole characters, and a control character becomes a space. */
static void add_encoded_words(GString *out, const char *value)
{
    g_autofree char *text = g_utf8_make_valid(value, -1);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    for (const char *start = text, *end; *start; start = end) {
        g_utf8_validate(start, (gssize)strnlen(start, WORD_BYTES), &end);
        g_autofree char *word = g_base64_encode((const guchar *)start, (size_t)(end - start));
        g_string_append_printf(out, "%s=?UTF-8?B?%s?=", start == text ? "" : "\r\n ", word);
    }
}

static bool is_plain(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!g_ascii_isprint(*at))
            return false;
    return strlen(value) <= LONGEST_PLAIN_HEADER && !strstr(value, "=?");
}

void mime_add_header(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, "%s: ", name);
    if (is_plain(value))
        g_string_append(out, value);
    else
        add_encoded_words(out, value);
    g_string_append(out, "\r\n");
}

static void add_mailbox(GString *out, const char *header, const struct mailbox *mailbox)
{
    g_string_append_printf(out, "%s: ", header);
    if (!mailbox->name) {
        g_string_append_printf(out, "%s\r\n", mailbox->address);
        return;
    }
    if (is_plain(mailbox->name) && !strpbrk(mailbox->name, "\"\\"))
        g_string_append_printf(out, "\"%s\"", mailbox->name);
    else
        add_encoded_words(out, mailbox->name);
    g_string_append_printf(out, " <%s>\r\n", mailbox->address);
}

void mime_add_quoted_printable(GString *out, const char *text)
{
    size_t line_start = out->len;
    for (const char *at = text; *at; at++) {
        if (*at == '\n' || out->len - line_start + ESCAPE_WIDTH >= LINE_WIDTH) {
            g_string_append(out, *at == '\n' ? "\r\n" : "=\r\n");
            line_start = out->len;
        }
        bool ends_line_blank = *at == ' ' && (!at[1] || at[1] == '\n');
        bool starts_line_dot = *at == '.' && out->len == line_start;
        if (g_ascii_isprint(*at) && *at != '=' && !ends_line_blank && !starts_line_dot)
            g_string_append_c(out, *at);
        else if (*at != '\n')
            g_string_append_printf(out, "=%02X", (unsigned char)*at);
    }
}

static void add_part(GString *out, const char *type, const char *body)
{
    g_string_append_printf(out,
                           "\r\n--" BOUNDARY "\r\n"
                           "Content-Type: %s; charset=UTF-8\r\n"
                           "Content-Transfer-Encoding: quoted-printable\r\n\r\n",
                           type);
    mime_add_quoted_printable(out, body);
}

static void add_date_and_id(GString *out, const char *sender)
{
    struct tm now = clock_local((int64_t)clock_now());
    char date[sizeof "Wed, 30 Sep 2026 10:30:00 +0100"] = "";
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S %z", &now);
    g_autofree char *unique = g_uuid_string_random();
    g_string_append_printf(out, "Date: %s\r\nMessage-ID: <%s%s>\r\n", date, unique,
                           strchr(sender, '@'));
}

void mime_compose(GString *out, const struct envelope *envelope, const struct mail_content *content)
{
    add_mailbox(out, "From", envelope->from);
    g_string_append_printf(out, "To: %s\r\n", envelope->to);
    if (strcmp(envelope->reply_to->address, envelope->from->address) != 0)
        add_mailbox(out, "Reply-To", envelope->reply_to);
    mime_add_header(out, "Subject", content->subject);
    add_date_and_id(out, envelope->from->address);
    if (envelope->can_opt_out)
        g_string_append_printf(
            out, "List-Unsubscribe: <mailto:%s?subject=No%%20more%%20MPI%%20feedback>\r\n",
            envelope->reply_to->address);
    g_string_append(out, "Auto-Submitted: auto-generated\r\n"
                         "MIME-Version: 1.0\r\n"
                         "Content-Type: multipart/alternative; boundary=\"" BOUNDARY "\"\r\n");
    add_part(out, "text/plain", content->text);
    add_part(out, "text/html", content->html);
    g_string_append(out, "\r\n--" BOUNDARY "--\r\n");
}
