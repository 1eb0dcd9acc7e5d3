/* Checked reading of JSON that anybody may have written.
 *
 * The first fault sticks: later calls give harmless values, so a reader takes all that it wants and
 * looks at `failed` once. A value that is NULL or JSON's null counts as left out. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "model/pool.h"
#include "model/refusal.h"

enum { FIELD_TEXT_LIMIT = 16 << 10, FIELD_REQUIRED = -2 };

struct fields {
    struct pool *kept; /* gets the strings */
    const char *where; /* the member being read, for messages; or NULL */
    bool failed;
    enum refusal refusal;
    struct error *err;
};

/* The length of the byte-order mark that an editor may have put first, or 0. */
size_t fields_mark_length(const char *text, size_t length);

/* Fails if parsing the text could take too much memory. */
void fields_check_size(struct fields *in, const char *text, size_t length);
/* Fails unless the text is an object. Give the result to json_decref() in any case. */
json_t *fields_parse(struct fields *in, const char *text, size_t length);

void fields_fail(struct fields *in, enum refusal refusal, const char *format, ...) PRINTF_LIKE(3);

/* A number from 0 to `most`, which must be there. */
int64_t fields_number(struct fields *in, const json_t *value, const char *name, int64_t most);

/* These read a member of `object`, which may be NULL. `missing` may be FIELD_REQUIRED. */
int64_t fields_integer(struct fields *in, const json_t *object, const char *name, int64_t most,
                       int64_t missing);
/* An empty string counts as left out, which gives NULL. */
const char *fields_text(struct fields *in, const json_t *object, const char *name, bool required);
/* An object or a list, or NULL. */
const json_t *fields_member(struct fields *in, const json_t *object, const char *name,
                            json_type type, bool required);

/* Whether the value is a list with at least `length` places. */
bool fields_row(struct fields *in, const json_t *row, const char *name, size_t length);
