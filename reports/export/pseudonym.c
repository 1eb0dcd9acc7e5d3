#include "reports/export/pseudonym.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdio.h>

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

enum { SHORTEST_SALT = 16, LONGEST_SALT = 64 << 10, MOST_REMEMBERED = 100000 };

struct pseudonyms {
    struct text salt, message;
    struct map remembered; /* a few names make up most rows */
};

static void cut_line_ending(struct text *text)
{
    while (text->length &&
           (text->data[text->length - 1] == '\n' || text->data[text->length - 1] == '\r'))
        text->data[--text->length] = '\0';
}

struct pseudonyms *pseudonyms_open(const char *salt_file, struct error *err)
{
    struct pseudonyms *pseudonyms = mem_alloc(1, sizeof *pseudonyms);
    pseudonyms->remembered = MAP_OF(struct pseudonym);
    int result = file_read(salt_file, LONGEST_SALT, &pseudonyms->salt, err);
    cut_line_ending(&pseudonyms->salt);
    if (result == 0 && pseudonyms->salt.length < SHORTEST_SALT)
        result = error_set(err,
                           "%s has fewer than %d bytes, so the names could be guessed: fill it "
                           "with 'openssl rand -hex 32'",
                           salt_file, SHORTEST_SALT);
    if (result == 0)
        return pseudonyms;
    pseudonyms_close(pseudonyms);
    return NULL;
}

void pseudonyms_close(struct pseudonyms *pseudonyms)
{
    if (!pseudonyms)
        return;
    text_free(&pseudonyms->salt);
    text_free(&pseudonyms->message);
    map_free(&pseudonyms->remembered);
    free(pseudonyms);
}

static void compute(const struct text *salt, const struct text *message,
                    struct pseudonym *pseudonym)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (!HMAC(EVP_sha256(), salt->data, (int)salt->length, (const unsigned char *)message->data,
              message->length, digest, NULL)) {
        notice("libcrypto cannot compute HMAC-SHA-256");
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < PSEUDONYM_LENGTH / 2; i++)
        snprintf(pseudonym->text + 2 * i, sizeof "ff", "%02x", digest[i]);
}

struct pseudonym pseudonym_of(struct pseudonyms *pseudonyms, const char *kind, const char *name)
{
    struct text *message = &pseudonyms->message;
    text_clear(message);
    text_printf(message, "%s:%s", kind, name);
    if (pseudonyms->remembered.count >= MOST_REMEMBERED)
        map_free(&pseudonyms->remembered);
    bool is_new;
    struct pseudonym *pseudonym =
        map_add(&pseudonyms->remembered, message->data, message->length, &is_new);
    if (is_new)
        compute(&pseudonyms->salt, message, pseudonym);
    return *pseudonym;
}
