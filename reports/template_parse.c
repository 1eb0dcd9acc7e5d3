#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "reports/template_tree.h"

enum { SIZE_LIMIT = 1 << 20, FILE_LIMIT = 64 };

/* A file being read. Those that it includes stand above it on the parser's stack. */
struct source {
    const char *file;
    char *text;
    const char *next;
    int line;
    size_t sections_outside;
};

struct parser {
    struct compiled_template *compiled;
    char *asset_folder;
    const char *site_folder;
    struct source sources[FILE_LIMIT];
    size_t source_count;
    size_t sections[TEMPLATE_DEPTH_LIMIT];
    size_t section_count;
};

static struct formatted as_date(double epoch)
{
    return format_date((int64_t)epoch);
}

static struct formatted as_time(double epoch)
{
    return format_time((int64_t)epoch);
}

static struct formatted in_words(double number)
{
    static const char *const names[] = {"", "thousand", "million", "billion", "trillion"};
    size_t name = 0;
    double scaled = number;
    for (; scaled >= 999.5 && name + 1 < G_N_ELEMENTS(names); name++)
        scaled /= 1000;
    struct formatted words = format_number(number);
    if (name > 1)
        snprintf(words.text, sizeof words.text, "%.3g %s", scaled, names[name]);
    return words;
}

static const struct template_filter filters[] = {
    {"rough", in_words},     {"count", format_count},     {"number", format_number},
    {"bytes", format_bytes}, {"seconds", format_seconds}, {"percent", format_percent},
    {"date", as_date},       {"time", as_time},
};

static struct source *current(struct parser *parser)
{
    return &parser->sources[parser->source_count - 1];
}

static char *read_source(const struct parser *parser, const char *name, char **file,
                         struct error *err)
{
    if (parser->site_folder) {
        *file = g_strdup_printf("%s/%s", parser->site_folder, name);
        if (access(*file, F_OK) == 0)
            return file_read_text(*file, SIZE_LIMIT, err);
        free(*file);
    }
    *file = g_strdup_printf("%s/%s", parser->asset_folder, name);
    const char *text = asset_find(*file);
    if (!text)
        error_write(err, false, "there is no template '%s'", name);
    return g_strdup(text);
}

static int open_source(struct parser *parser, const char *name, struct error *err)
{
    struct compiled_template *compiled = parser->compiled;
    if (strchr(name, '/'))
        return error_set(err, "'%s' must be the name of a file in the same folder", name);
    if (compiled->file_count == FILE_LIMIT)
        return error_set(err, "more than %d inclusions; does '%s' include itself?", FILE_LIMIT,
                         name);
    char **file = MEM_APPEND(compiled->files, compiled->file_count);
    char *text = read_source(parser, name, file, err);
    if (!text)
        return -1;
    parser->sources[parser->source_count++] =
        (struct source){*file, text, text, 1, parser->section_count};
    return 0;
}

static int close_source(struct parser *parser, struct error *err)
{
    struct source *source = current(parser);
    if (parser->section_count > source->sections_outside) {
        const struct template_node *open =
            &parser->compiled->nodes[parser->sections[parser->section_count - 1]];
        source->line = open->line;
        return error_set(err, "the section '%s' has no {{/%s}}", open->text, open->text);
    }
    free(source->text);
    parser->source_count--;
    return 0;
}

static struct template_node *add_node(struct parser *parser, enum node_type type, const char *text,
                                      size_t length)
{
    struct template_node *node = MEM_APPEND(parser->compiled->nodes, parser->compiled->node_count);
    node->type = type;
    node->text = g_strndup(text, length);
    node->file = current(parser)->file;
    node->line = current(parser)->line;
    return node;
}

static void advance(struct source *source, const char *to)
{
    for (; source->next < to; source->next++)
        source->line += *source->next == '\n';
}

static void add_text(struct parser *parser, const char *end)
{
    struct source *source = current(parser);
    if (end > source->next)
        add_node(parser, NODE_TEXT, source->next, (size_t)(end - source->next));
    advance(source, end);
}

static int add_value(struct parser *parser, char *tag, struct error *err)
{
    const char *name = g_strstrip(strsep(&tag, "|"));
    if (!name[0] || strchr(name, '{'))
        return error_set(err, "a tag must hold a name between two pairs of braces");
    struct template_node *node = add_node(parser, NODE_VALUE, name, strlen(name));
    if (!tag)
        return 0;
    struct suggestion suggestion = {.typed = g_strstrip(strsep(&tag, ":"))};
    node->noun = tag ? g_strdup(g_strstrip(tag)) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (strcmp(filters[i].name, suggestion.typed) == 0) {
            node->filter = &filters[i];
            return 0;
        }
        suggest_consider(&suggestion, filters[i].name);
    }
    return error_set(err, "there is no format '%s'%s", suggestion.typed, suggestion.hint);
}

static int open_section(struct parser *parser, enum node_type type, const char *name,
                        struct error *err)
{
    if (parser->section_count == TEMPLATE_DEPTH_LIMIT)
        return error_set(err, "sections are nested more than %d deep", TEMPLATE_DEPTH_LIMIT);
    parser->sections[parser->section_count++] = parser->compiled->node_count;
    add_node(parser, type, name, strlen(name));
    return 0;
}

static int close_section(struct parser *parser, const char *name, struct error *err)
{
    if (parser->section_count == current(parser)->sections_outside)
        return error_set(err, "{{/%s}} closes no section", name);
    struct template_node *open =
        &parser->compiled->nodes[parser->sections[--parser->section_count]];
    if (strcmp(open->text, name) != 0)
        return error_set(err, "found {{/%s}}, but '%s' from line %d is still open", name,
                         open->text, open->line);
    open->end = parser->compiled->node_count;
    return 0;
}

static int add_tag(struct parser *parser, char *tag, struct error *err)
{
    switch (tag[0]) {
    case '!':
        return 0;
    case '#':
        return open_section(parser, NODE_SECTION, g_strstrip(tag + 1), err);
    case '^':
        return open_section(parser, NODE_INVERTED, g_strstrip(tag + 1), err);
    case '/':
        return close_section(parser, g_strstrip(tag + 1), err);
    case '>':
        return open_source(parser, g_strstrip(tag + 1), err);
    default:
        return add_value(parser, tag, err);
    }
}

/* Widens a tag that gives no value to its whole line, if nothing else stands there. */
static void swallow_line(const struct source *source, const char **start, const char **end)
{
    if (!strchr("!#^/>", (*start)[2]))
        return;
    const char *before = *start;
    while (before > source->text && (before[-1] == ' ' || before[-1] == '\t'))
        before--;
    const char *after = *end + strspn(*end, " \t");
    if ((before == source->text || before[-1] == '\n') && (*after == '\n' || !*after)) {
        *start = before;
        *end = *after ? after + 1 : after;
    }
}

/* Takes the text up to the next tag, and that tag. */
static int parse_step(struct parser *parser, struct error *err)
{
    struct source *source = current(parser);
    const char *start = strstr(source->next, "{{");
    if (!start) {
        add_text(parser, strchr(source->next, '\0'));
        return close_source(parser, err);
    }
    const char *closing = strstr(start, "}}");
    if (!closing) {
        advance(source, start);
        return error_set(err, "{{ has no }}");
    }
    g_autofree char *tag = g_strndup(start + 2, (size_t)(closing - start - 2));
    const char *end = closing + 2;
    swallow_line(source, &start, &end);
    add_text(parser, start);
    int result = add_tag(parser, tag, err);
    if (result == 0)
        advance(source, end);
    return result;
}

struct compiled_template *template_load(const char *asset, const char *site_folder,
                                        struct error *err)
{
    const char *slash = strrchr(asset, '/');
    struct parser parser = {.compiled = g_malloc0(sizeof *parser.compiled),
                            .asset_folder = g_strndup(asset, (size_t)(slash - asset)),
                            .site_folder = site_folder};
    int result = open_source(&parser, slash + 1, err);
    while (result == 0 && parser.source_count) {
        result = parse_step(&parser, err);
        if (result < 0)
            error_write_context(err, "%s:%d", current(&parser)->file, current(&parser)->line);
    }
    for (size_t i = 0; i < parser.source_count; i++)
        free(parser.sources[i].text);
    free(parser.asset_folder);
    if (result == 0)
        return parser.compiled;
    template_free(parser.compiled);
    return NULL;
}

void template_free(struct compiled_template *compiled)
{
    if (!compiled)
        return;
    for (size_t i = 0; i < compiled->node_count; i++) {
        free(compiled->nodes[i].text);
        free(compiled->nodes[i].noun);
    }
    for (size_t i = 0; i < compiled->file_count; i++)
        free(compiled->files[i]);
    free(compiled->nodes);
    free(compiled->files);
    free(compiled);
}
