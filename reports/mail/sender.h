/* Where messages go: to files, to one address for a trial, or to their users. */
#pragma once

#include "reports/mail/history.h"
#include "reports/mail/smtp.h"

struct sender {
    const char *folder;      /* or NULL, to send */
    struct smtp *smtp;       /* NULL with a folder */
    struct history *history; /* NULL unless the users really get their mail */
    struct mailbox from, reply_to;
    struct mailbox staff, redirect; /* with no address if there is none */
    char *outage;                   /* why the server takes no mail, once that is known */
};

/* `folder` and `redirect` may be NULL. Close it even if this fails. */
int sender_open(struct sender *sender, const struct config *config, const char *folder,
                const char *redirect, struct error *err);
void sender_close(struct sender *sender);

/* Sets the message's state. Fails only if a file or the history cannot be written. */
int sender_send_message(struct sender *sender, struct message *message, struct error *err);

/* Does nothing if there is nobody to get it. */
int sender_send_digest(struct sender *sender, const struct mail_content *content,
                       struct error *err);
