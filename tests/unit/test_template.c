#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "reports/template.h"
#include "tests/unit/unit.h"

static const char values_text[] =
    "{\"name\": \"<b>\\n\", \"none\": null, \"yes\": true, \"no\": false, \"zero\": 0, \"one\": 1,"
    " \"many\": 1420, \"share\": 0.342, \"large\": 12345678, \"empty\": [], \"list\": [1, 2, 3],"
    " \"job\": {\"id\": 7}, \"jobs\": [{\"id\": 1}, {\"id\": 2, \"many\": 5}]}";

/* Renders `source` as a site's own page.html. Gives the output, or else the error. */
static char *render(const char *source, enum template_format format)
{
    char folder[] = "/tmp/mpicensus-template-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    char *path = g_strdup_printf("%s/page.html", folder);
    struct error err;
    ck_assert_int_eq(file_write(path, source, strlen(source), 0600, &err), 0);
    json_t *values = json_loads(values_text, 0, NULL);
    json_object_set_new(values, "markup", template_markup("<i>"));
    json_object_set_new(values, "latin", template_string("caf\xe9"));
    json_object_set_new(values, "unknown", template_number(NAN));
    struct compiled_template *compiled = template_load("reports/page.html", folder, &err);
    GString *out = g_string_new(NULL);
    if (!compiled || template_render(out, compiled, format, values, &err) < 0) {
        g_string_truncate(out, 0);
        g_string_append(out, err.text + strlen(folder) + 1);
    }
    template_free(compiled);
    json_decref(values);
    unlink(path);
    rmdir(folder);
    free(path);
    return g_string_free(out, FALSE);
}

static void expect(const char *source, enum template_format format, const char *expected)
{
    char *output = render(source, format);
    ck_assert_str_eq(output, expected);
    free(output);
}

static void expect_all(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect(cases[i][0], TEMPLATE_HTML, cases[i][1]);
}

START_TEST(values_are_escaped_for_the_format)
{
    expect("{{name}}{{markup}}", TEMPLATE_HTML, "&lt;b&gt;\n<i>");
    expect("{{ name }}", TEMPLATE_TEXT, "<b>\\x0a");
    expect("{{latin}}", TEMPLATE_HTML, "caf\xef\xbf\xbd");
}
END_TEST

START_TEST(numbers_take_formats)
{
    static const char *const cases[][2] = {
        {"{{many}} {{share}} {{unknown|percent}} {{none.id}}", "1420 0.342 - -"},
        {"{{share|percent}} {{many|bytes}} {{many|seconds}}", "34.2% 1.39 KiB 23.7 min"},
        {"{{zero|count:run}}, {{one|count:run}}, {{many|count:run}}", "0 runs, 1 run, 1,420 runs"},
        {"{{many|rough}}, {{large|rough:call}}", "1,420, 12.3 million calls"}};
    expect_all(cases, G_N_ELEMENTS(cases));
}
END_TEST

START_TEST(sections_repeat_and_choose)
{
    static const char *const cases[][2] = {
        {"{{#list}}{{@number}}={{.}}{{^@last}}, {{/@last}}{{/list}}", "1=1, 2=2, 3=3"},
        {"{{#jobs}}{{#@first}}*{{/@first}}{{id}}:{{many}} {{/jobs}}", "*1:1420 2:5 "},
        {"{{#job}}{{id}}{{/job}}{{job.id}}{{#zero}}{{.}}{{/zero}}", "770"},
        {"{{#no}}a{{/no}}{{#none}}b{{/none}}{{#empty}}c{{/empty}}{{#yes}}d{{/yes}}", "d"},
        {"{{^no}}a{{/no}}{{^none}}b{{/none}}{{^empty}}c{{/empty}}{{^yes}}d{{/yes}}", "abc"},
        {"{{#jobs}}{{#list}}{{id}}{{/list}}{{/jobs}}{{#list}}{{/list}}", "111222"},
        {"a\n  {{#yes}}\n{{! two\nlines }}\nb\n{{/yes}} \nc", "a\nb\nc"},
        {"\xef\xbb\xbf{{#yes}}\r\nsaved on Windows\r\n{{/yes}}\r\n", "saved on Windows\n"}};
    expect_all(cases, G_N_ELEMENTS(cases));
}
END_TEST

START_TEST(errors_name_the_file_and_the_line)
{
    static const char *const cases[][2] = {
        {"\n{{nmae}}", "page.html:2: there is no value 'nmae' here; did you mean 'name'?"},
        {"{{!\n}}\n{{#job}}\n\n", "page.html:3: the section 'job' has no {{/job}}"},
        {"{{#job}}\n{{/jobs}}",
         "page.html:2: found {{/jobs}}, but 'job' from line 1 is still open"},
        {"{{/job}}", "page.html:1: {{/job}} closes no section"},
        {"\n\n{{name", "page.html:3: {{ has no }}"},
        {"{{{name}}}", "page.html:1: a tag must hold a name between two pairs of braces"},
        {"{{one|byte}}", "page.html:1: there is no format 'byte'; did you mean 'bytes'?"},
        {"{{name|count}}", "page.html:1: 'name' is not a number, so it takes no format"},
        {"{{job}}", "page.html:1: 'job' is not text or a number; use it as {{#job}}...{{/job}}"},
        {"{{>lost.html}}", "page.html:1: there is no template 'lost.html'"},
        {"{{>../x}}", "page.html:1: '../x' must be the name of a file in the same folder"},
        {"{{>page.html}}",
         "page.html:1: more than 64 inclusions; does 'page.html' include itself?"}};
    expect_all(cases, G_N_ELEMENTS(cases));
}
END_TEST

static void expect_nested(long depth, const char *expected)
{
    g_autoptr(GString) source = g_string_new(NULL);
    text_repeat(source, "{{#list}}", depth);
    text_repeat(source, "{{/list}}", depth);
    expect(source->str, TEMPLATE_HTML, expected);
}

START_TEST(runaway_templates_are_refused)
{
    expect_nested(33, "page.html:1: sections are nested more than 32 deep");
    expect_nested(32, "page.html: its sections repeat too often");
}
END_TEST

UNIT_SUITE(template, values_are_escaped_for_the_format, numbers_take_formats,
           sections_repeat_and_choose, errors_name_the_file_and_the_line,
           runaway_templates_are_refused)
