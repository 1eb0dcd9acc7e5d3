#include "site/export/pseudonym.h"

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

enum { SHORTEST_SALT = 16, LONGEST_SALT = 64 << 10, MOST_REMEMBERED = 100000 };

struct pseudonyms {
    GString *salt, *message;
    struct map remembered; /* a few names make up most rows */
};

static void cut_line_ending(GString *text)
{
    while (text->len && (text->str[text->len - 1] == '\n' || text->str[text->len - 1] == '\r'))
        text->str[--text->len] = '\0';
}

struct pseudonyms *pseudonyms_open(const char *salt_file, struct error *err)
{
    struct pseudonyms *pseudonyms = g_malloc0(sizeof *pseudonyms);
    pseudonyms->remembered = MAP_OF(struct pseudonym);
    pseudonyms->salt = g_string_new(NULL);
    pseudonyms->message = g_string_new(NULL);
    int result = file_read(salt_file, LONGEST_SALT, pseudonyms->salt, err);
    cut_line_ending(pseudonyms->salt);
    if (result == 0 && pseudonyms->salt->len < SHORTEST_SALT)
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
    g_string_free(pseudonyms->salt, TRUE);
    g_string_free(pseudonyms->message, TRUE);
    map_free(&pseudonyms->remembered);
    free(pseudonyms);
}

struct pseudonym pseudonym_of(struct pseudonyms *pseudonyms, const char *kind, const char *name)
{
    GString *message = pseudonyms->message;
    g_string_printf(message, "%s:%s", kind, name);
    if (pseudonyms->remembered.count >= MOST_REMEMBERED)
        map_free(&pseudonyms->remembered);
    bool is_new;
    struct pseudonym *pseudonym =
        map_add(&pseudonyms->remembered, message->str, message->len, &is_new);
    if (is_new) {
        g_autofree char *digest =
            g_compute_hmac_for_string(G_CHECKSUM_SHA256, (guchar *)pseudonyms->salt->str,
                                      pseudonyms->salt->len, message->str, -1);
        g_strlcpy(pseudonym->text, digest, sizeof pseudonym->text);
    }
    return *pseudonym;
}
