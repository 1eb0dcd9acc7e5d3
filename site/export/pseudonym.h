/* Names that stand for other names: HMAC-SHA-256 under a secret, cut to 16 hexadecimal digits. */
#pragma once

#include "base/text.h"

enum { PSEUDONYM_LENGTH = 16 };

struct pseudonym {
    char text[PSEUDONYM_LENGTH + 1];
};

/* Reads the secret, less any line ending. One that is short enough to guess is refused. */
struct pseudonyms *pseudonyms_open(const char *salt_file, struct error *err);
/* Takes NULL. */
void pseudonyms_close(struct pseudonyms *pseudonyms);

/* `kind`, such as "user", keeps a user and a project of one name from getting the same. */
struct pseudonym pseudonym_of(struct pseudonyms *pseudonyms, const char *kind, const char *name);
