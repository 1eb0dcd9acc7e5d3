#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "reports/template_tree.h"

/* The only member of a markup value. No tag can name it, because a dot separates names. */
#define MARKUP_KEY ".markup"

enum { STEP_LIMIT = 2000000, OUTPUT_LIMIT = 256 << 20 };

/* An open section. The outermost holds all the values. */
struct scope {
    const json_t *item;
    const json_t *list; /* NULL unless the section repeats */
    size_t index;
    size_t first, end; /* its nodes */
};

struct renderer {
    GString *out;
    enum template_format format;
    struct scope scopes[TEMPLATE_DEPTH_LIMIT + 1];
    size_t depth;
    json_t *number; /* the value of {{@number}} */
};

static const json_t *find_position(const struct renderer *renderer, const char *name)
{
    for (size_t depth = renderer->depth; depth > 0; depth--) {
        const struct scope *scope = &renderer->scopes[depth];
        if (!scope->list)
            continue;
        if (strcmp(name, "@first") == 0)
            return json_boolean(scope->index == 0);
        if (strcmp(name, "@last") == 0)
            return json_boolean(scope->index + 1 == json_array_size(scope->list));
        json_integer_set(renderer->number, (json_int_t)scope->index + 1);
        return strcmp(name, "@number") == 0 ? renderer->number : NULL;
    }
    return NULL;
}

static const json_t *member(const json_t *object, const char *name, size_t length)
{
    g_autofree char *key = g_strndup(name, length);
    return json_object_get(object, key);
}

static const json_t *find_value(const struct renderer *renderer, const char *name)
{
    if (strcmp(name, ".") == 0)
        return renderer->scopes[renderer->depth].item;
    if (name[0] == '@')
        return find_position(renderer, name);
    size_t length = strcspn(name, ".");
    const json_t *value = NULL;
    for (size_t depth = renderer->depth + 1; depth > 0 && !value; depth--)
        value = member(renderer->scopes[depth - 1].item, name, length);
    while (value && !json_is_null(value) && name[length]) {
        name += length + 1;
        length = strcspn(name, ".");
        value = member(value, name, length);
    }
    return value;
}

static int refuse_name(const struct renderer *renderer, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t depth = 0; depth <= renderer->depth; depth++) {
        json_t *item = (json_t *)renderer->scopes[depth].item;
        for (void *at = json_object_iter(item); at; at = json_object_iter_next(item, at))
            suggest_consider(&suggestion, json_object_iter_key(at));
    }
    return error_set(err, "there is no value '%s' here%s", name, suggestion.hint);
}

static void add_escaped(const struct renderer *renderer, const char *string)
{
    if (renderer->format == TEMPLATE_HTML)
        escape_html(renderer->out, string);
    else
        escape_terminal(renderer->out, string);
}

static void add_number(const struct renderer *renderer, const struct template_node *node,
                       const json_t *value)
{
    double number = json_number_value(value);
    struct formatted shown = format_exact(number);
    if (node->filter)
        shown = node->filter->format(number);
    else if (json_is_real(value))
        shown = format_number(number);
    add_escaped(renderer, shown.text);
    if (node->noun)
        g_string_append_printf(renderer->out, " %s%s", node->noun,
                               strcmp(shown.text, "1") == 0 ? "" : "s");
}

static int add_value(const struct renderer *renderer, const struct template_node *node,
                     const json_t *value, struct error *err)
{
    const char *markup = json_string_value(json_object_get(value, MARKUP_KEY));
    if (json_is_null(value))
        g_string_append(renderer->out, "-");
    else if (json_is_number(value))
        add_number(renderer, node, value);
    else if (node->filter)
        return error_set(err, "'%s' is not a number, so it takes no format", node->text);
    else if (json_is_string(value))
        add_escaped(renderer, json_string_value(value));
    else if (markup)
        g_string_append(renderer->out, markup);
    else
        return error_set(err, "'%s' is not text or a number; use it as {{#%s}}...{{/%s}}",
                         node->text, node->text, node->text);
    return 0;
}

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_string(value) && !json_string_length(value));
}

/* Renders the node at `*at`, and moves on to the next or past a section that gives nothing. */
static int render_node(struct renderer *renderer, const struct template_node *node, size_t *at,
                       struct error *err)
{
    ++*at;
    if (node->type == NODE_TEXT) {
        g_string_append(renderer->out, node->text);
        return 0;
    }
    const json_t *value = find_value(renderer, node->text);
    if (!value)
        return refuse_name(renderer, node->text, err);
    if (node->type == NODE_VALUE)
        return add_value(renderer, node, value, err);
    if (is_empty(value) != (node->type == NODE_INVERTED)) {
        *at = node->end;
    } else if (node->type == NODE_SECTION && !json_is_true(value)) {
        const json_t *list = json_is_array(value) ? value : NULL;
        renderer->scopes[++renderer->depth] =
            (struct scope){list ? json_array_get(list, 0) : value, list, 0, *at, node->end};
    }
    return 0;
}

/* At the end of a section: repeats it for the next item, or leaves it. */
static void end_scope(struct renderer *renderer, size_t *at)
{
    struct scope *scope = &renderer->scopes[renderer->depth];
    scope->item = json_array_get(scope->list, ++scope->index);
    if (scope->item)
        *at = scope->first;
    else
        renderer->depth--;
}

int template_render(GString *out, const struct compiled_template *compiled,
                    enum template_format format, const json_t *values, struct error *err)
{
    struct renderer renderer = {out, format, {{.item = values}}, 0, json_integer(0)};
    int result = 0;
    for (size_t at = 0, steps = 0; result == 0 && (renderer.depth || at < compiled->node_count);) {
        if (++steps > STEP_LIMIT || out->len > OUTPUT_LIMIT) {
            result = error_set(err, "%s: its sections repeat too often", compiled->files[0]);
        } else if (renderer.depth && at == renderer.scopes[renderer.depth].end) {
            end_scope(&renderer, &at);
        } else {
            const struct template_node *node = &compiled->nodes[at];
            if (render_node(&renderer, node, &at, err) < 0)
                result = error_context(err, "%s:%d", node->file, node->line);
        }
    }
    json_decref(renderer.number);
    return result;
}

int template_expand(GString *out, const char *asset, enum template_format format,
                    const json_t *values, struct error *err)
{
    struct compiled_template *compiled = template_load(asset, NULL, err);
    int result = compiled ? template_render(out, compiled, format, values, err) : -1;
    template_free(compiled);
    return result;
}

json_t *template_string(const char *string)
{
    return string ? json_string_nocheck(string) : json_null();
}

json_t *template_take_string(char *string)
{
    json_t *value = template_string(string);
    free(string);
    return value;
}

json_t *template_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *template_markup(const char *markup)
{
    return json_pack("{so}", MARKUP_KEY, json_string_nocheck(markup));
}
