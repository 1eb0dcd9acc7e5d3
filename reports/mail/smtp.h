/* The site's mail server, through libcurl, as the section [mail] describes it. */
#pragma once

#include "base/config.h"
#include "base/text.h"

/* Checks the settings and reads the credentials. It does not connect. */
struct smtp *smtp_new(const struct config *config, struct error *err);
/* Takes NULL. */
void smtp_free(struct smtp *smtp);

enum smtp_result {
    SMTP_SENT,
    SMTP_DEFERRED,  /* not taken now, but it may be later */
    SMTP_REFUSED,   /* this address or message never will be */
    SMTP_UNCERTAIN, /* it was handed over, and no answer came */
    SMTP_DOWN       /* not taken, and neither would any other message be */
};

struct smtp_message {
    const char *from, *to;
    const GString *data;
    /* Called once, just before the first byte goes out; a failure stops that. May be NULL. */
    int (*before_sending)(void *context, struct error *err);
    void *context;
};

/* `err` says why, unless the message was sent. */
enum smtp_result smtp_send(struct smtp *smtp, const struct smtp_message *message,
                           struct error *err);

/* Connects, starts TLS and logs in as a message would, and sends none. */
int smtp_check(struct smtp *smtp, struct error *err);
