/* Walks the outer levels of a JSON text and hands the inner values to jansson one at a time, so
 * that a year of jobs needs no more memory than one of them, and one bad job does not spoil the
 * rest. */
#pragma once

#include <jansson.h>

#include "ingest/jobs/input.h"

/* A job may have some tens of thousands of steps. */
enum { JSON_LARGEST_VALUE = 256 << 20, JSON_DEEPEST_VALUE = 64 };

struct json_stream {
    struct input *input;
    int next;           /* the byte that comes next, or -1 */
    struct text value;  /* the last one taken */
    int64_t value_line; /* where it starts */
};

struct json_stream json_stream_start(struct input *input);
void json_stream_free(struct json_stream *stream);

/* Skips white space, and gives the next byte without taking it; -1 at the end. */
int json_stream_peek(struct json_stream *stream);
/* Takes the next byte if it is this one. */
bool json_stream_accept(struct json_stream *stream, char mark);

/* These name the input and the line if they fail, and nothing can be read after that. */
int json_stream_expect(struct json_stream *stream, char mark, struct error *err);
/* Takes one value, of which it checks only that the brackets and quotes close. */
int json_stream_take(struct json_stream *stream, struct error *err);

/* Parses the value that was taken. The caller releases it. Failure spoils only this value. */
json_t *json_stream_parse(struct json_stream *stream, struct error *err);
