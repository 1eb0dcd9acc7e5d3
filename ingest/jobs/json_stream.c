#include "ingest/jobs/json_stream.h"

#include <string.h>

#include "base/file.h"

struct json_stream json_stream_start(struct input *input)
{
    return (struct json_stream){.input = input, .next = input_byte(input)};
}

void json_stream_free(struct json_stream *stream)
{
    text_free(&stream->value);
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

bool json_stream_accept(struct json_stream *stream, char mark)
{
    if (json_stream_peek(stream) != mark)
        return false;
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

static bool keep_byte(struct json_stream *stream)
{
    if (stream->next < 0 || stream->value.length >= JSON_LARGEST_VALUE)
        return false;
    text_add_char(&stream->value, (char)stream->next);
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

int json_stream_take(struct json_stream *stream, struct error *err)
{
    int first = json_stream_peek(stream);
    stream->value_line = stream->input->line;
    text_clear(&stream->value);
    if (first <= 0 || strchr("}],:", first))
        return fail(stream, "this is not JSON: expected a value", err);
    int depth = 0;
    do {
        /* Indentation is most of Slurm's JSON; one space keeps words apart. */
        if (is_space(stream->next))
            text_add_char(&stream->value, ' ');
        int byte = json_stream_peek(stream);
        depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth > JSON_DEEPEST_VALUE)
            return fail(stream, "the JSON is nested more than 64 deep", err);
        bool kept = byte == '"'              ? keep_string(stream)
                    : depth || byte != first ? keep_byte(stream)
                                             : keep_word(stream);
        if (!kept)
            return fail(stream, "one value is larger than 256 MiB", err);
    } while (depth > 0);
    return 0;
}

json_t *json_stream_parse(struct json_stream *stream, struct error *err)
{
    struct text *text = &stream->value;
    json_error_t cause;
    json_t *value = json_loadb(text->data, text->length, JSON_DECODE_ANY, &cause);
    /* Slurm passes on a job's name in whatever encoding it came. */
    if (!value && json_error_code(&cause) == json_error_invalid_utf8 && file_decode(text))
        value = json_loadb(text->data, text->length, JSON_DECODE_ANY, &cause);
    /* It also writes 2^64 - 2 where it has no count. */
    if (!value && json_error_code(&cause) == json_error_numeric_overflow)
        value =
            json_loadb(text->data, text->length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &cause);
    if (!value)
        error_set(err, "this is not JSON: %s", cause.text);
    return value;
}
