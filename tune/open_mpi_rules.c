#include "tune/open_mpi_rules.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { MOST_BYTES = 16 << 20, COMMENT_COLUMN = 24 };

/* Lines, and how many items they make, since the file gives each count before the items. */
struct counted {
    GString *lines;
    long long count;
};

static void add_line(struct counted *list, char *numbers, const char *comment)
{
    g_string_append_printf(list->lines, "%-*s # %s\n", COMMENT_COLUMN, numbers, comment);
    list->count++;
    free(numbers);
}

static void add_step(struct counted *steps, int64_t bytes, const struct algorithm *algorithm)
{
    add_line(steps,
             g_strdup_printf("    %lld %d %d %d", (long long)bytes,
                             algorithm ? algorithm->number : 0, OPEN_MPI_FAN_OUT,
                             OPEN_MPI_SEGMENT_BYTES),
             algorithm ? algorithm->name : "default");
}

/* For the rules from `rule` to `end`, which have these ranks; with none, a block of the default. */
static void add_block(struct counted *blocks, int64_t ranks, const struct rule *rule,
                      const struct rule *end)
{
    struct counted steps = {.lines = g_string_new(NULL)};
    int64_t next = 0;
    for (; rule < end; rule++) {
        if (rule->low > next)
            add_step(&steps, next, NULL);
        add_step(&steps, rule->low, rule->algorithm);
        next = rule->high + 1;
    }
    add_step(&steps, next, NULL);
    add_line(blocks, g_strdup_printf("  %lld %lld", (long long)ranks, steps.count),
             "from this many ranks; rules");
    g_string_append(blocks->lines, steps.lines->str);
    g_string_free(steps.lines, TRUE);
}

static void add_collective(struct counted *file, const struct rule *first, const struct rule *last)
{
    struct counted blocks = {.lines = g_string_new(NULL)};
    int64_t next = 1;
    for (const struct rule *rule = first, *end = rule; rule < last; rule = end) {
        while (end < last && end->ranks == rule->ranks)
            end++;
        if (rule->ranks > next)
            add_block(&blocks, next, NULL, NULL);
        add_block(&blocks, rule->ranks, rule, end);
        next = rule->ranks + 1;
    }
    add_block(&blocks, next, NULL, NULL);
    add_line(file, g_strdup_printf("%d %lld", first->collective->open_mpi_number, blocks.count),
             first->collective->function);
    g_string_append(file->lines, blocks.lines->str);
    g_string_free(blocks.lines, TRUE);
}

int open_mpi_rules_write(const struct rules *rules, const char *version, const char *path,
                         struct error *err)
{
    struct counted file = {.lines = g_string_new(NULL)};
    const struct rule *last = rules->chosen + rules->count;
    for (const struct rule *rule = rules->chosen, *end = rule; rule < last; rule = end) {
        while (end < last && end->collective == rule->collective)
            end++;
        add_collective(&file, rule, end);
    }
    char *text = g_strdup_printf("# Dynamic rules for Open MPI %s, from 'mpicensus tune emit'.\n"
                                 "# A rule is: lowest bytes, algorithm, fan-out, segment bytes.\n"
                                 "%-*lld # collectives\n%s",
                                 version, COMMENT_COLUMN, file.count, file.lines->str);
    int result = file_write(path, text, strlen(text), 0666, err);
    free(text);
    g_string_free(file.lines, TRUE);
    return result;
}

struct reader {
    const char *at;
    int line;
};

static void skip_blanks(struct reader *reader)
{
    while (isspace((unsigned char)*reader->at) || *reader->at == '#') {
        reader->line += *reader->at == '\n';
        reader->at += *reader->at == '#' ? strcspn(reader->at, "\n") : 1;
    }
}

/* Open MPI would read 010 as 8, and 4k as 4. */
static int read_number(struct reader *reader, int64_t *number, struct error *err)
{
    skip_blanks(reader);
    const char *word = reader->at;
    size_t length = strcspn(word, " \t\r\n#");
    if (!length)
        return error_set(err, "it ends too early");
    *number = strtoll(word, NULL, 10);
    if (strspn(word, "0123456789") != length || (*word == '0' && length > 1) ||
        *number == LLONG_MAX)
        return error_set(err, "line %d: expected a plain whole number", reader->line);
    reader->at += length;
    return 0;
}

static int read_block(struct reader *reader, struct open_mpi_step *step,
                      struct open_mpi_steps *steps, struct error *err)
{
    int64_t count, unused, previous_ranks = step->ranks;
    if (read_number(reader, &step->ranks, err) < 0 || read_number(reader, &count, err) < 0)
        return -1;
    if (step->ranks <= previous_ranks)
        return error_set(err, "line %d: the ranks of the blocks must rise", reader->line);
    for (int64_t i = 0; i < count; i++) {
        int64_t previous_bytes = step->bytes;
        if (read_number(reader, &step->bytes, err) < 0 ||
            read_number(reader, &step->algorithm, err) < 0 ||
            read_number(reader, &unused, err) < 0 || read_number(reader, &unused, err) < 0)
            return -1;
        if (i ? step->bytes <= previous_bytes : step->bytes != 0)
            return error_set(err, "line %d: a block's sizes must start at 0 and rise",
                             reader->line);
        *MEM_APPEND(steps->steps, steps->count) = *step;
    }
    return count ? 0 : error_set(err, "line %d: a block has no rule", reader->line);
}

static int read_steps(struct reader *reader, struct open_mpi_steps *steps, struct error *err)
{
    int64_t count, blocks;
    if (read_number(reader, &count, err) < 0)
        return -1;
    while (count--) {
        struct open_mpi_step step = {.ranks = -1};
        if (read_number(reader, &step.collective, err) < 0 || read_number(reader, &blocks, err) < 0)
            return -1;
        while (blocks--)
            if (read_block(reader, &step, steps, err) < 0)
                return -1;
    }
    skip_blanks(reader);
    return *reader->at ? error_set(err, "line %d is past the counts given", reader->line) : 0;
}

int open_mpi_rules_read(const char *path, struct open_mpi_steps *steps, struct error *err)
{
    /* As it is, and not as people save text: Open MPI reads it next. */
    g_autoptr(GString) text = g_string_new(NULL);
    int result = file_read(path, MOST_BYTES, text, err);
    if (result == 0 && read_steps(&(struct reader){text->str, 1}, steps, err) < 0)
        result = error_context(err, "%s is not a file of Open MPI rules", path);
    return result;
}

int64_t open_mpi_rules_choice(const struct open_mpi_steps *steps, const struct call *call)
{
    enum collective_id id = call->collective->id;
    int64_t bytes = call->bytes * (id == ALLGATHER || id == ALLTOALL ? call->ranks : 1);
    const struct open_mpi_step *best = NULL;
    for (size_t i = 0; i < steps->count; i++) {
        const struct open_mpi_step *step = &steps->steps[i];
        /* The first block also serves every smaller communicator. */
        bool in_block = !best || step->ranks == best->ranks || step->ranks <= call->ranks;
        if (step->collective == call->collective->open_mpi_number && in_block &&
            step->bytes <= bytes)
            best = step;
    }
    return best ? best->algorithm : 0;
}
