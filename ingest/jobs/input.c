#include "ingest/jobs/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { CHUNK_BYTES = 1 << 16, HEAD_BYTES = 1 << 16, LARGEST_UTF16_FILE = 1 << 30 };

static const struct {
    const char *magic, *program;
} compressions[] = {
    {"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\xfd\x37zXZ", "xz"}, {"BZh9", "bzip2"}};

/* Drops what has been consumed, and adds more. False at the end. */
static bool fill(struct input *input)
{
    if (input->fd < 0)
        return false;
    struct text *buffer = &input->buffer;
    if (input->at) {
        buffer->length -= input->at;
        memmove(buffer->data, buffer->data + input->at, buffer->length + 1);
        input->at = 0;
    }
    char chunk[CHUNK_BYTES];
    ssize_t length = TEMP_FAILURE_RETRY(read(input->fd, chunk, sizeof chunk));
    if (length <= 0) {
        input->failure = length < 0 ? errno : 0;
        input->fd = -1;
        return false;
    }
    text_add_bytes(buffer, chunk, (size_t)length);
    return true;
}

static int decode_utf16(struct input *input, struct error *err)
{
    int fd = input->fd;
    input->fd = -1;
    if (fd >= 0 && file_read_fd(fd, input->name, LARGEST_UTF16_FILE, &input->buffer, err) < 0)
        return -1;
    if (!file_decode(&input->buffer))
        return error_set(err, "%s is not valid UTF-16: save it as UTF-8", input->name);
    return 0;
}

static int refuse_binary(const struct input *input, struct error *err)
{
    const char *start = text_get(&input->buffer);
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (string_starts_with(start, compressions[i].magic))
            return error_set(err, "%s is compressed: pipe it from '%s -dc' into 'jobs import -'",
                             input->name, compressions[i].program);
    size_t first_line = strcspn(start, "\r\n");
    if (first_line < input->buffer.length && !start[first_line])
        return error_set(err, "%s is not a text file", input->name);
    return 0;
}

static void take_head(struct input *input)
{
    size_t length = input->buffer.length - input->at;
    length = length < HEAD_BYTES ? length : HEAD_BYTES;
    const char *start = input->buffer.data + input->at;
    input->line_end = !memchr(start, '\n', length) && memchr(start, '\r', length) ? '\r' : '\n';
    input->head = mem_alloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        input->head[i] = (char)(start[i] && start[i] != '\r' ? start[i] : '\n');
}

static int begin(struct input *input, struct error *err)
{
    text_add(&input->buffer, "");
    while (input->buffer.length < HEAD_BYTES && fill(input))
        continue;
    const char *start = input->buffer.data;
    bool utf16 = string_starts_with(start, "\xff\xfe") || string_starts_with(start, "\xfe\xff");
    if (input_check(input, err) < 0 || (utf16 && decode_utf16(input, err) < 0) ||
        refuse_binary(input, err) < 0)
        return -1;
    const char *mark = "\xef\xbb\xbf";
    if (string_starts_with(input->buffer.data, mark))
        input->at = strlen(mark);
    take_head(input);
    return 0;
}

int input_from_fd(struct input *input, int fd, const char *name, struct error *err)
{
    *input = (struct input){.name = name, .fd = fd};
    return begin(input, err);
}

int input_from_memory(struct input *input, const char *bytes, size_t length, const char *name,
                      struct error *err)
{
    *input = (struct input){.name = name, .fd = -1};
    text_add_bytes(&input->buffer, bytes, length);
    return begin(input, err);
}

void input_close(struct input *input)
{
    text_free(&input->buffer);
    free(input->head);
}

/* Reads on until the buffer holds the line's end, and gives its length. Of a line that is too long,
 * only the last piece is kept. */
static size_t gather_line(struct input *input, bool *too_long)
{
    for (size_t searched = 0;;) {
        const char *start = input->buffer.data + input->at;
        size_t length = input->buffer.length - input->at;
        const char *end = memchr(start + searched, input->line_end, length - searched);
        if (end)
            return (size_t)(end - start);
        if (length > INPUT_LONGEST_LINE) {
            *too_long = true;
            input->at += length;
            length = 0;
        }
        searched = length;
        if (!fill(input))
            return length;
    }
}

char *input_line(struct input *input, const char **fault)
{
    bool too_long = false;
    size_t length = gather_line(input, &too_long);
    size_t left = input->buffer.length - input->at;
    *fault = NULL;
    if (input->failure || (!left && !too_long))
        return NULL;
    char *line = input->buffer.data + input->at;
    input->at += length + (length < left);
    input->line++;
    if (too_long || memchr(line, '\0', length)) {
        *fault = too_long ? "the line is longer than 64 MiB" : "the line holds NUL bytes";
        length = 0;
    }
    while (length && line[length - 1] == '\r')
        length--;
    line[length] = '\0';
    return line;
}

int input_byte(struct input *input)
{
    if (input->at == input->buffer.length && !fill(input))
        return -1;
    char byte = input->buffer.data[input->at++];
    input->line += (input->line == 0) + (byte == input->line_end);
    return (unsigned char)byte;
}

int input_check(const struct input *input, struct error *err)
{
    if (input->failure)
        return error_set(err, "cannot read %s: %s", input->name, strerror(input->failure));
    return 0;
}
