/* A message as it is stored and sent (RFC 5322): plain text and HTML, in 7-bit lines with CRLF.
 * Whatever the subject, the names and the bodies hold, they stay text.
 *
 * libcurl's MIME functions would not replace this file. They encode no header, and cannot write a
 * message to a file, which `feedback --out` does with the very bytes that would be sent. */
#pragma once

#include "base/text.h"
#include "reports/mail/address.h"

/* In UTF-8, with LF. */
struct mail_content {
    char *subject, *text, *html;
};

void mail_content_free(struct mail_content *content);

struct envelope {
    const struct mailbox *from, *reply_to;
    const char *to;
    bool can_opt_out;
};

/* Appends the message, dated now. The addresses must be valid. */
void mime_compose(GString *out, const struct envelope *envelope,
                  const struct mail_content *content);

/* Appends one header of free text. */
void mime_add_header(GString *out, const char *name, const char *value);
/* Appends text as quoted-printable, with no dot at the start of a line. */
void mime_add_quoted_printable(GString *out, const char *text);
