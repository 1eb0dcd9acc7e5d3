/* Mail addresses, and who gets mail at which. */
#pragma once

#include "base/config.h"
#include "base/map.h"

/* Only the plain form name@domain, in ASCII: nothing that could break out of a header or a command.
 */
bool address_is_valid(const char *address);

struct mailbox {
    char *name; /* NULL if it has none */
    char *address;
};

/* Reads "name@domain" or "Some Name <name@domain>". */
int mailbox_parse(struct mailbox *mailbox, const char *text, struct error *err);
void mailbox_free(struct mailbox *mailbox);

/* The settings mail.domain, mail.addresses and mail.opt_out. */
struct address_book {
    const char *domain; /* NULL if there is none */
    struct map addresses, opted_out;
};

/* A file that is named but cannot be read is an error: nobody may be mailed against their wish.
 * Free the book even if this fails. */
int address_book_read(struct address_book *book, const struct config *config, struct error *err);
void address_book_free(struct address_book *book);

/* NULL if the user has no valid address. The caller frees it. */
char *address_book_find(const struct address_book *book, const char *user);

/* By the account's name, or by its address, which may be NULL. */
bool address_book_opted_out(const struct address_book *book, const char *user, const char *address);
