#include <math.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/suggest.h"
#include "base/wrap.h"
#include "tests/unit/unit.h"

static void expect(void (*escape)(GString *, const char *), const char *in, const char *wanted)
{
    g_autoptr(GString) out = g_string_new(NULL);
    escape(out, in);
    ck_assert_str_eq(out->str, wanted);
}

START_TEST(markup_stays_text)
{
    expect(escape_html, "<b a=\"1\">&'", "&lt;b a=&quot;1&quot;&gt;&amp;&#39;");
    expect(escape_html, "a\x01\xff", "a\xef\xbf\xbd\xef\xbf\xbd");
    expect(escape_json, "\"\\\n\xc3\xa9", "\"\\\"\\\\\\u000a\xc3\xa9\"");
}
END_TEST

START_TEST(csv_holds_no_formula)
{
    expect(escape_csv, "plain", "plain");
    expect(escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
    expect(escape_csv, "=1+1", "'=1+1");
    expect(escape_csv, "-2+3", "'-2+3");
    expect(escape_csv, "-2.5", "-2.5");
}
END_TEST

START_TEST(terminals_and_shells_get_no_commands)
{
    expect(escape_terminal, "a\033[2J\n\xc2\x9b", "a\\x1b[2J\\x0a\\x9b");
    expect(escape_shell, "/a/b.c", "/a/b.c");
    expect(escape_shell, "it's $x", "'it'\\''s $x'");
    expect(escape_shell, "", "''");
}
END_TEST

START_TEST(only_real_utf8_decodes)
{
    uint32_t code;
    ck_assert_uint_eq(utf8_decode("\xf0\x9f\x98\x80", &code), 4);
    ck_assert_uint_eq(code, 0x1f600);
    ck_assert_uint_eq(utf8_decode("\xc0\xaf", &code), 0);
    ck_assert_uint_eq(utf8_decode("\xed\xa0\x80", &code), 0);
    ck_assert_uint_eq(utf8_decode("\xe2\x82", &code), 0);
    ck_assert_uint_eq(utf8_width("a\xc3\xa9\xe6\x97\xa5"), 4);
}
END_TEST

static void expect_text(struct formatted got, const char *wanted)
{
    ck_assert_str_eq(got.text, wanted);
}

START_TEST(numbers_read_well)
{
    expect_text(format_count(1234567), "1,234,567");
    expect_text(format_number(99.96), "100");
    expect_text(format_number(7.6e-6), "0.0000076");
    expect_text(format_bytes(1536), "1.5 KiB");
    expect_text(format_seconds(0.0015), "1.5 ms");
    expect_text(format_seconds(NAN), "-");
    expect_text(format_percent(0.342), "34.2%");
    expect_text(format_percent(1e-6), "<0.1%");
    expect_text(format_percent(0.99999), ">99.9%");
    expect_text(format_percent(-0.0), "0%");
    expect_text(format_percent(-0.0004), "0.0%");
    expect_text(format_percent(-0.0006), "-0.1%");
    expect_text(format_size_bin(65), "65-127 B");
    expect_text(format_size_bin(1025), "1-2 KiB");
    expect_text(format_size_bin(524288), "512 KiB");
}
END_TEST

START_TEST(prose_wraps_from_where_the_line_stands)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_append(out, "# ");
    wrap_text(out, "one two three\n\nfour", "# ", 10);
    ck_assert_str_eq(out->str, "# one two\n# three\n\n# four\n");
}
END_TEST

START_TEST(the_nearest_name_is_suggested)
{
    struct suggestion near = {.typed = "colectives"};
    struct suggestion far = {.typed = "banana"};
    static const char *const names[] = {"coverage", "collectives", "collective-fraction"};
    for (size_t i = 0; i < 3; i++) {
        suggest_consider(&near, names[i]);
        suggest_consider(&far, names[i]);
    }
    ck_assert_str_eq(near.hint, "; did you mean 'collectives'?");
    ck_assert_str_eq(far.hint, "");
}
END_TEST

UNIT_SUITE(text, markup_stays_text, csv_holds_no_formula, terminals_and_shells_get_no_commands,
           only_real_utf8_decodes, numbers_read_well, prose_wraps_from_where_the_line_stands,
           the_nearest_name_is_suggested)
