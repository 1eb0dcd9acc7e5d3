/* A message as it is stored and sent (RFC 5322): plain text and HTML, in 7-bit lines with CRLF.
 * Whatever the subject, the names and the bodies hold, they stay text. */
#pragma once

#include "base/text.h"
#include "reports/mail/address.h"

/* In UTF-8, with LF. */
struct wording {
    char *subject, *text, *html;
};

void wording_free(struct wording *wording);

struct envelope {
    const struct mailbox *from, *reply_to;
    const char *to;
    bool can_opt_out;
};

/* Appends the message, dated now. The addresses must be valid. */
void mime_compose(struct text *out, const struct envelope *envelope, const struct wording *wording);

/* Appends one header of free text. */
void mime_add_header(struct text *out, const char *name, const char *value);
/* Appends text as quoted-printable, with no dot at the start of a line. */
void mime_add_quoted_printable(struct text *out, const char *text);
