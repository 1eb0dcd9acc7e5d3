#include "reports/mail/mime.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

/* Quoted-printable text never holds "=_". */
#define BOUNDARY "=_mpicensus"
#define WORD_START "=?UTF-8?Q?"

enum { LINE_WIDTH = 76, LONGEST_PLAIN_HEADER = 200, ESCAPE_WIDTH = 3 };
/* An encoded word, its frame and a header's name fit on one line. */
enum { WORD_WIDTH = 52 };

void wording_free(struct wording *wording)
{
    free(wording->subject);
    free(wording->text);
    free(wording->html);
    *wording = (struct wording){0};
}

static bool is_printable(char c)
{
    return c >= ' ' && c <= '~';
}

static void add_escaped(struct text *out, char c)
{
    text_printf(out, "=%02X", (unsigned char)c);
}

/* RFC 2047. A word holds whole characters, and a byte that is none becomes a question mark. */
static void add_encoded_words(struct text *out, const char *value)
{
    text_add(out, WORD_START);
    for (size_t start = out->length; *value;) {
        uint32_t code;
        size_t length = utf8_decode(value, &code);
        if (out->length - start + ESCAPE_WIDTH * (length + 1) > WORD_WIDTH) {
            text_add(out, "?=\r\n " WORD_START);
            start = out->length;
        }
        if (!length)
            add_escaped(out, '?');
        else if (code <= ' ')
            text_add_char(out, '_');
        else if (length == 1 && isalnum((int)code))
            text_add_char(out, *value);
        else
            for (size_t i = 0; i < length; i++)
                add_escaped(out, value[i]);
        value += length ? length : 1;
    }
    text_add(out, "?=");
}

static bool is_plain(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!is_printable(*at))
            return false;
    return strlen(value) <= LONGEST_PLAIN_HEADER && !strstr(value, "=?");
}

void mime_add_header(struct text *out, const char *name, const char *value)
{
    text_printf(out, "%s: ", name);
    if (is_plain(value))
        text_add(out, value);
    else
        add_encoded_words(out, value);
    text_add(out, "\r\n");
}

static void add_mailbox(struct text *out, const char *header, const struct mailbox *mailbox)
{
    text_printf(out, "%s: ", header);
    if (!mailbox->name) {
        text_printf(out, "%s\r\n", mailbox->address);
        return;
    }
    if (is_plain(mailbox->name) && !strpbrk(mailbox->name, "\"\\"))
        text_printf(out, "\"%s\"", mailbox->name);
    else
        add_encoded_words(out, mailbox->name);
    text_printf(out, " <%s>\r\n", mailbox->address);
}

void mime_add_quoted_printable(struct text *out, const char *text)
{
    size_t line_start = out->length;
    for (const char *at = text; *at; at++) {
        if (*at == '\n' || out->length - line_start + ESCAPE_WIDTH >= LINE_WIDTH) {
            text_add(out, *at == '\n' ? "\r\n" : "=\r\n");
            line_start = out->length;
        }
        bool ends_line_blank = *at == ' ' && (!at[1] || at[1] == '\n');
        bool starts_line_dot = *at == '.' && out->length == line_start;
        if (is_printable(*at) && *at != '=' && !ends_line_blank && !starts_line_dot)
            text_add_char(out, *at);
        else if (*at != '\n')
            add_escaped(out, *at);
    }
}

static void add_part(struct text *out, const char *type, const char *body)
{
    text_printf(out,
                "\r\n--" BOUNDARY "\r\n"
                "Content-Type: %s; charset=UTF-8\r\n"
                "Content-Transfer-Encoding: quoted-printable\r\n\r\n",
                type);
    mime_add_quoted_printable(out, body);
}

static void add_date_and_id(struct text *out, const char *sender)
{
    double now = clock_now();
    time_t seconds = (time_t)now;
    struct tm fields;
    char date[sizeof "Wed, 30 Sep 2026 10:30:00 +0100"] = "";
    if (localtime_r(&seconds, &fields))
        strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S %z", &fields);
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique)
        unique = hash_bytes(&now, sizeof now, 0);
    text_printf(out, "Date: %s\r\nMessage-ID: <%lld.%016" PRIx64 "%s>\r\n", date,
                (long long)seconds, unique, strchr(sender, '@'));
}

void mime_compose(struct text *out, const struct envelope *envelope, const struct wording *wording)
{
    add_mailbox(out, "From", envelope->from);
    text_printf(out, "To: %s\r\n", envelope->to);
    if (strcmp(envelope->reply_to->address, envelope->from->address) != 0)
        add_mailbox(out, "Reply-To", envelope->reply_to);
    mime_add_header(out, "Subject", wording->subject);
    add_date_and_id(out, envelope->from->address);
    if (envelope->can_opt_out)
        text_printf(out, "List-Unsubscribe: <mailto:%s?subject=No%%20more%%20MPI%%20feedback>\r\n",
                    envelope->reply_to->address);
    text_add(out, "Auto-Submitted: auto-generated\r\n"
                  "MIME-Version: 1.0\r\n"
                  "Content-Type: multipart/alternative; boundary=\"" BOUNDARY "\"\r\n");
    add_part(out, "text/plain", wording->text);
    add_part(out, "text/html", wording->html);
    text_add(out, "\r\n--" BOUNDARY "--\r\n");
}
