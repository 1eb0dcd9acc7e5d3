#include "model/fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/format.h"

/* Three bytes of JSON can take 200 bytes of memory once parsed, so a limit on file size is not
 * enough. */
enum { TREE_LIMIT = 64 << 20 };

void fields_fail(struct fields *in, enum refusal refusal, const char *format, ...)
{
    if (in->failed)
        return;
    in->failed = true;
    in->refusal = refusal;
    char cause[sizeof in->err->text / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    error_set(in->err, "%s%s%s", in->where ? in->where : "", in->where ? ": " : "", cause);
}

/* At least what jansson and malloc spend on each value, counted at the characters around it. A list
 * or an object counts at its end, because jansson limits how many may be open. */
static const uint8_t tree_bytes[UINT8_MAX + 1] = {
    ['}'] = 240, [']'] = 176, [','] = 48, [':'] = 128, ['"'] = 24};

void fields_check_size(struct fields *in, const char *text, size_t length)
{
    if (length < TREE_LIMIT / UINT8_MAX)
        return;
    size_t bytes = 0;
    for (size_t i = 0; i < length; i++)
        bytes += tree_bytes[(uint8_t)text[i]];
    if (bytes > TREE_LIMIT)
        fields_fail(in, REFUSED_OVERSIZED, "too large: its values need more than %s of memory",
                    format_bytes(TREE_LIMIT).text);
}

static enum refusal refusal_of(const json_error_t *fault)
{
    switch (json_error_code(fault)) {
    case json_error_stack_overflow:
        return REFUSED_NESTING;
    case json_error_invalid_utf8:
        return REFUSED_ENCODING;
    case json_error_numeric_overflow:
        return REFUSED_OUT_OF_RANGE;
    case json_error_premature_end_of_input:
        return REFUSED_TRUNCATED;
    default:
        return REFUSED_SYNTAX;
    }
}

size_t fields_mark_length(const char *text, size_t length)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t bytes = sizeof mark - 1;
    return length >= bytes && memcmp(text, mark, bytes) == 0 ? bytes : 0;
}

json_t *fields_parse(struct fields *in, const char *text, size_t length)
{
    if (in->failed)
        return NULL;
    json_error_t fault;
    size_t mark = fields_mark_length(text, length);
    json_t *root = json_loadb(text + mark, length - mark, 0, &fault);
    if (!root) {
        enum refusal refusal = refusal_of(&fault);
        const char *kind = refusal == REFUSED_TRUNCATED ? "cut short" : "not valid JSON";
        fields_fail(in, refusal, "%s at byte %d: %s", kind, fault.position, fault.text);
    } else if (!json_is_object(root)) {
        fields_fail(in, REFUSED_INVALID, "not a JSON object");
    }
    return root;
}

int64_t fields_number(struct fields *in, const json_t *value, const char *name, int64_t most)
{
    if (!json_is_integer(value)) {
        fields_fail(in, REFUSED_INVALID, "%s is not a whole number", name);
        return 0;
    }
    int64_t number = json_integer_value(value);
    if (number >= 0 && number <= most)
        return number;
    if (number < 0)
        fields_fail(in, REFUSED_OUT_OF_RANGE, "%s is negative: %" PRId64, name, number);
    else
        fields_fail(in, REFUSED_OUT_OF_RANGE, "%s is %" PRId64 ", above the limit of %" PRId64,
                    name, number, most);
    return 0;
}

static const json_t *find(struct fields *in, const json_t *object, const char *name, bool required)
{
    const json_t *value = json_object_get(object, name);
    if (value && !json_is_null(value))
        return value;
    if (required)
        fields_fail(in, REFUSED_INVALID, "%s is missing", name);
    return NULL;
}

int64_t fields_integer(struct fields *in, const json_t *object, const char *name, int64_t most,
                       int64_t missing)
{
    const json_t *value = find(in, object, name, missing == FIELD_REQUIRED);
    if (value)
        return fields_number(in, value, name, most);
    return missing == FIELD_REQUIRED ? 0 : missing;
}

const char *fields_text(struct fields *in, const json_t *object, const char *name, bool required)
{
    const json_t *value = find(in, object, name, required);
    size_t length = json_string_length(value);
    if (value && !json_is_string(value))
        fields_fail(in, REFUSED_INVALID, "%s is not text", name);
    else if (length > FIELD_TEXT_LIMIT)
        fields_fail(in, REFUSED_OVERSIZED, "%s is longer than the limit of %s", name,
                    format_bytes(FIELD_TEXT_LIMIT).text);
    else if (length > 0)
        return pool_strdup(in->kept, json_string_value(value));
    else if (required)
        fields_fail(in, REFUSED_INVALID, "%s is empty", name);
    return required ? "" : NULL;
}

const json_t *fields_member(struct fields *in, const json_t *object, const char *name,
                            json_type type, bool required)
{
    const json_t *value = find(in, object, name, required);
    if (value && json_typeof(value) != type)
        fields_fail(in, REFUSED_INVALID, "%s is not %s", name,
                    type == JSON_ARRAY ? "a list" : "an object");
    return in->failed ? NULL : value;
}

bool fields_row(struct fields *in, const json_t *row, const char *name, size_t length)
{
    if (json_array_size(row) < length)
        fields_fail(in, REFUSED_INVALID, "a row of %s is not a list of %zu values", name, length);
    return !in->failed;
}
