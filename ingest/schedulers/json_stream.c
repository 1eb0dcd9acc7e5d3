#include "ingest/schedulers/json_stream.h"

#include <string.h>

struct json_stream json_stream_start(struct input *input)
{
    return (struct json_stream){
        .input = input, .next = input_byte(input), .value = g_string_new(NULL)};
}

void json_stream_free(struct json_stream *stream)
{
    g_string_free(stream->value, TRUE);
}

static void advance(struct json_stream *stream)
{
    stream->next = input_byte(stream->input);
}

static bool is_space(int byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

int json_stream_peek(struct json_stream *stream)
{
    while (is_space(stream->next))
        advance(stream);
    return stream->next;
}

static int depth_change(int byte)
{
    return (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
}

bool json_stream_accept(struct json_stream *stream, char mark)
{
    if (json_stream_peek(stream) != mark)
        return false;
    stream->depth += depth_change(mark);
    advance(stream);
    return true;
}

static int fail(const struct json_stream *stream, const char *cause, struct error *err)
{
    return error_set(err, "%s:%lld: %s", stream->input->name, (long long)stream->input->line,
                     stream->next < 0 ? "the JSON is cut short" : cause);
}

int json_stream_expect(struct json_stream *stream, char mark, struct error *err)
{
    char cause[sizeof "this is not JSON: expected ' '"];
    snprintf(cause, sizeof cause, "this is not JSON: expected '%c'", mark);
    return json_stream_accept(stream, mark) ? 0 : fail(stream, cause, err);
}

static void keep(struct json_stream *stream, char byte)
{
    if (stream->value->len <= JSON_LARGEST_VALUE)
        g_string_append_c(stream->value, byte);
}

static bool keep_byte(struct json_stream *stream)
{
    if (stream->next < 0)
        return false;
    keep(stream, (char)stream->next);
    advance(stream);
    return true;
}

static bool keep_string(struct json_stream *stream)
{
    bool kept = keep_byte(stream);
    while (kept && stream->next != '"')
        kept = (stream->next != '\\' || keep_byte(stream)) && keep_byte(stream);
    return kept && keep_byte(stream);
}

/* A number, or a word such as null. */
static bool keep_word(struct json_stream *stream)
{
    bool kept = keep_byte(stream);
    while (kept && stream->next > 0 && !is_space(stream->next) && !strchr("\"{}[],:", stream->next))
        kept = keep_byte(stream);
    return kept;
}

/* Takes a string, a bracket, or another byte inside brackets. */
static int keep_token(struct json_stream *stream, struct error *err)
{
    /* Indentation is most of Slurm's JSON; one space keeps words apart. */
    if (is_space(stream->next))
        keep(stream, ' ');
    int byte = json_stream_peek(stream);
    if (stream->depth + depth_change(byte) > JSON_DEEPEST_VALUE)
        return fail(stream, "the JSON is nested more than 64 deep", err);
    stream->depth += depth_change(byte);
    bool kept = byte == '"' ? keep_string(stream) : keep_byte(stream);
    return kept ? 0 : fail(stream, "", err);
}

int json_stream_leave(struct json_stream *stream, int depth, struct error *err)
{
    while (stream->depth > depth)
        if (keep_token(stream, err) < 0)
            return -1;
    return 0;
}

int json_stream_take(struct json_stream *stream, struct error *err)
{
    int first = json_stream_peek(stream);
    int depth = stream->depth;
    stream->value_line = stream->input->line;
    g_string_truncate(stream->value, 0);
    if (first <= 0 || strchr("}],:", first))
        return fail(stream, "this is not JSON: expected a value", err);
    if (!strchr("\"{[", first))
        return keep_word(stream) ? 0 : fail(stream, "", err);
    return keep_token(stream, err) < 0 ? -1 : json_stream_leave(stream, depth, err);
}

int json_stream_list(struct json_stream *stream, json_visitor *visit, void *context,
                     struct error *err)
{
    if (json_stream_expect(stream, '[', err) < 0)
        return -1;
    for (bool more = true; more && json_stream_peek(stream) != ']';) {
        if (visit(context, stream, NULL, err) < 0)
            return -1;
        more = json_stream_accept(stream, ',');
    }
    return json_stream_expect(stream, ']', err);
}

int json_stream_object(struct json_stream *stream, json_visitor *visit, void *context,
                       struct error *err)
{
    enum { NAME_BYTES = 64 };
    if (json_stream_expect(stream, '{', err) < 0)
        return -1;
    for (bool more = true; more && json_stream_peek(stream) != '}';) {
        if (json_stream_peek(stream) != '"')
            return fail(stream, "this is not JSON: expected a name in quotes", err);
        if (json_stream_take(stream, err) < 0 || json_stream_expect(stream, ':', err) < 0)
            return -1;
        char name[NAME_BYTES];
        g_strlcpy(name, stream->value->str + 1, MIN(sizeof name, stream->value->len - 1));
        if (visit(context, stream, name, err) < 0)
            return -1;
        more = json_stream_accept(stream, ',');
    }
    return json_stream_expect(stream, '}', err);
}

json_t *json_stream_parse(struct json_stream *stream, struct error *err)
{
    GString *text = stream->value;
    if (text->len > JSON_LARGEST_VALUE) {
        error_set(err, "the value is larger than the limit of 1 MiB");
        return NULL;
    }
    json_error_t cause;
    json_t *value = json_loadb(text->str, text->len, JSON_DECODE_ANY, &cause);
    /* Slurm writes 2^64 - 2 where it has no count. */
    if (!value && json_error_code(&cause) == json_error_numeric_overflow)
        value = json_loadb(text->str, text->len, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &cause);
    if (!value && json_error_code(&cause) == json_error_out_of_memory)
        error_set(err, "there is not enough memory to read the value");
    else if (!value)
        error_set(err, "this is not JSON: %s", cause.text);
    return value;
}
