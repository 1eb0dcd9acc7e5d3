#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/unit/unit.h"

/* NULL if the file is refused. */
static char *text_of(const char *bytes, size_t length)
{
    struct error err;
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert_int_eq(file_write(path, bytes, length, 0600, &err), 0);
    char *text = file_read_text(path, length, &err);
    unlink(path);
    return text;
}

#define EXPECT(bytes, wanted)                                                                      \
    do {                                                                                           \
        g_autofree char *text = text_of(bytes, sizeof(bytes) - 1);                                 \
        ck_assert_pstr_eq(text, wanted);                                                           \
    } while (0)

START_TEST(each_encoding_gives_utf8_with_lf)
{
    EXPECT("\xef\xbb\xbfZürich\r\n\r", "Zürich\n\n");
    EXPECT("\xff\xfeZ\0\xfc\0\r\0\n\0", "Zü\n");
    EXPECT("\xfe\xff\0Z\0\xfc", "Zü");
    EXPECT("Z\xfcrich, 5 \x80", "Zürich, 5 €");
    EXPECT("\x84gro\xdf\x93", "„groß“"); /* its last two bytes alone are valid UTF-8 */
}
END_TEST

START_TEST(a_latin_word_leaves_the_others_alone)
{
    EXPECT("# caf\xe9\nname = Zürich", "# café\nname = Zürich");
    EXPECT("Zürich,\xe9,日本#caf\xe9", "Zürich,é,日本#café");
}
END_TEST

START_TEST(what_is_no_text_is_refused)
{
    EXPECT("a\0b", NULL);
    EXPECT("caf\xe9\0\xe9", NULL);
    EXPECT("a\x81", NULL);
    EXPECT("\xff\xfe\0\xd8", NULL);
}
END_TEST

UNIT_SUITE(file, each_encoding_gives_utf8_with_lf, a_latin_word_leaves_the_others_alone,
           what_is_no_text_is_refused)
