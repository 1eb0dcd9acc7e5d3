/* Walks the outer levels of a JSON text and hands the inner values to jansson one at a time, so
 * that a year of jobs needs no more memory than one of them, and one bad job does not spoil the
 * rest. */
#pragma once

#include <jansson.h>

#include "ingest/schedulers/input.h"

/* In jansson, a value takes up to a hundred times the room of its text. */
enum { JSON_LARGEST_VALUE = 1 << 20, JSON_DEEPEST_VALUE = 64 };

struct json_stream {
    struct input *input;
    int next;           /* the byte that comes next, or -1 */
    int depth;          /* of the brackets that are open */
    GString *value;     /* the last one taken, or its start if it is too large */
    int64_t value_line; /* where it starts */
};

struct json_stream json_stream_start(struct input *input);
void json_stream_free(struct json_stream *stream);

/* Skips white space, and gives the next byte without taking it; -1 at the end. */
int json_stream_peek(struct json_stream *stream);
/* Takes the next byte if it is this one. */
bool json_stream_accept(struct json_stream *stream, char mark);

/* These name the input and the line if they fail. Only json_stream_leave() may follow that. */
int json_stream_expect(struct json_stream *stream, char mark, struct error *err);
/* Takes one value, of which it checks only that the brackets and quotes close. */
int json_stream_take(struct json_stream *stream, struct error *err);
/* Skips to the end of all brackets that were opened since the stream had this depth. */
int json_stream_leave(struct json_stream *stream, int depth, struct error *err);

/* These walk a list or an object. The visitor takes each value; its failure ends the walk. `name`
 * is NULL in a list, and else the member's as written, without its quotes. */
typedef int json_visitor(void *context, struct json_stream *stream, const char *name,
                         struct error *err);
int json_stream_list(struct json_stream *stream, json_visitor *visit, void *context,
                     struct error *err);
int json_stream_object(struct json_stream *stream, json_visitor *visit, void *context,
                       struct error *err);

/* Parses the value that was taken. The caller releases it. Failure spoils only this value. */
json_t *json_stream_parse(struct json_stream *stream, struct error *err);
