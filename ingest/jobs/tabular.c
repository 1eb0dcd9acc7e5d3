#include "ingest/jobs/tabular.h"

#include <pwd.h>
#include <string.h>
#include <strings.h>

#include "base/map.h"
#include "base/memory.h"
#include "ingest/delimited.h"
#include "ingest/jobs/slurm.h"

/* A title may stand above the header, and a name may be broken over some lines. */
enum { MOST_TITLE_LINES = 50, MOST_LINES_IN_ROW = 16, MOST_CELLS = 2 * MOST_COLUMNS };

struct line {
    struct text text;
    int64_t number;
    const char *fault;
};

struct table {
    const struct dialect *dialect;
    struct job_reader *reader;
    struct columns columns;
    char separator;
    bool is_raw;
    struct map user_names; /* by uid */

    struct line lines[MOST_LINES_IN_ROW]; /* read ahead */
    size_t line_count;

    /* A job is held back until its steps have passed. The two rows take turns. */
    struct parsed {
        struct tabular_row row;
        struct text text;
        int64_t line;
    } rows[2], *held;
    struct longest_step step;
};

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t,;|\"\x1a")];
}

/* Makes sure of `count` lines ahead; false at the end of the input. */
static bool look_ahead(struct table *table, size_t count)
{
    while (table->line_count < count) {
        struct line *line = &table->lines[table->line_count];
        const char *text = input_line(table->reader->input, &line->fault);
        if (!text)
            return false;
        text_clear(&line->text);
        text_add(&line->text, text);
        line->number = table->reader->input->line;
        table->line_count++;
    }
    return true;
}

static void drop_lines(struct table *table, size_t count)
{
    for (; count; count--) {
        struct line first = table->lines[0];
        table->line_count--;
        memmove(table->lines, table->lines + 1, table->line_count * sizeof first);
        table->lines[table->line_count] = first;
    }
}

static void use_separator_of(struct table *table, const char *line)
{
    bool quoted = line[strspn(line, " ")] == '"';
    /* Before the first bar of a row, a name may have a comma. */
    bool has_bars = !quoted && string_count(line, '|') + 1 >= table->columns.count;
    char first = delimited_separator(line);
    table->separator = (char)(has_bars || !first ? '|' : first);
    table->is_raw = !quoted && strchr(table->dialect->raw_separators, table->separator);
}

/* 1 if the line is a header, which then applies to the rows below it. */
static int try_header(struct table *table, const struct line *line, struct error *err)
{
    const struct column_name *vocabulary = table->dialect->vocabulary;
    struct columns columns;
    if (columns_read(&columns, vocabulary, line->text.data) < 2)
        return 0;
    if (columns_check(&columns, vocabulary, err) < 0)
        return error_context(err, "%s:%lld", table->reader->input->name, (long long)line->number);
    table->columns = columns;
    use_separator_of(table, line->text.data);
    return 1;
}

static int find_columns(struct table *table, struct error *err)
{
    const char *fields = table->reader->fields;
    if (fields) {
        columns_read(&table->columns, table->dialect->vocabulary, fields);
        if (columns_check(&table->columns, table->dialect->vocabulary, err) < 0)
            return error_usage(err, "--fields: %s", err->text);
        return 0;
    }
    int found = 0;
    while (!found && look_ahead(table, 1)) {
        found = try_header(table, &table->lines[0], err);
        drop_lines(table, 1);
    }
    return found ? found : error_set(err, "%s has no header", table->reader->input->name);
}

/* Whether the text ends inside a field: in quotes, or before the separators that follow a name. */
static bool is_unfinished(const struct table *table, const char *text)
{
    if (!table->is_raw)
        return strchr(text, '"') && delimited_is_open(text, table->separator);
    size_t last = string_count(text, table->separator);
    if (!last || last + 1 >= table->columns.count)
        return false;
    return table->columns.at[last] && table->columns.at[last]->is_free_text;
}

/* Puts the next row in `row`, and returns how many lines it has. Lines are joined only if they give
 * exactly the columns, so that a row that was cut short does not swallow the next. */
static size_t gather_row(struct table *table, struct text *row)
{
    size_t count = 1;
    text_clear(row);
    text_add_bytes(row, table->lines[0].text.data, table->lines[0].text.length);
    while (is_unfinished(table, row->data) && count < MOST_LINES_IN_ROW &&
           look_ahead(table, count + 1))
        text_printf(row, " %s", table->lines[count++].text.data);
    if (count == 1 ||
        (!is_unfinished(table, row->data) &&
         delimited_count(row->data, table->separator, table->is_raw) == table->columns.count))
        return count;
    text_clear(row);
    text_add(row, table->lines[0].text.data);
    return 1;
}

static size_t split_cells(const struct table *table, char *text, char *cells[MOST_CELLS])
{
    size_t count = 0;
    while (text && count < MOST_CELLS) {
        if (table->is_raw) {
            cells[count++] = text;
            text = strchr(text, table->separator);
            if (text)
                *text++ = '\0';
        } else {
            cells[count++] = delimited_next(&text, table->separator);
        }
    }
    /* Spreadsheets and `sacct -p` end a row with separators that no header announced. */
    bool may_trail = !table->is_raw || table->reader->fields;
    while (may_trail && count > table->columns.count && !*cells[count - 1])
        count--;
    return count;
}

/* The column `wide` takes the cells that there are too many of. */
static void assign_cells(const struct table *table, char **cells, size_t count, size_t wide,
                         struct tabular_row *row)
{
    size_t surplus = count - table->columns.count;
    for (size_t i = wide + 1; i <= wide + surplus && i < count; i++)
        cells[i][-1] = table->separator;
    for (int field = 0; field < FIELD_COUNT; field++) {
        int place = table->columns.place[field];
        size_t at = place < 0 ? count : (size_t)place + (place > (int)wide ? surplus : 0);
        row->cell[field] = at < count ? string_trim(cells[at]) : NULL;
    }
}

static int bad_cell(const struct table *table, enum field field, struct error *err)
{
    return error_context(err, "%s", table->columns.at[table->columns.place[field]]->name);
}

static int read_numbers(struct table *table, struct tabular_row *row, struct error *err)
{
    struct job_record *job = &row->job;
    if (value_duration(row->cell[FIELD_SECONDS], &job->seconds, err) < 0)
        return bad_cell(table, FIELD_SECONDS, err);
    if (value_count(row->cell[FIELD_NODES], &job->nodes, err) < 0)
        return bad_cell(table, FIELD_NODES, err);
    if (value_count(row->cell[FIELD_CORES], &job->cores, err) < 0)
        return bad_cell(table, FIELD_CORES, err);
    struct moment times[FIELD_ENDED + 1];
    for (enum field field = FIELD_SUBMITTED; field <= FIELD_ENDED; field++)
        if (value_time(&table->reader->calendar, row->cell[field], &times[field], err) < 0)
            return bad_cell(table, field, err);
    value_settle_times(job, times[FIELD_SUBMITTED], times[FIELD_STARTED], times[FIELD_ENDED]);

    bool ran = job->started != JOB_UNKNOWN && job->seconds != JOB_UNKNOWN;
    bool runs_on = job->state && (strcasecmp(job->state, "RUNNING") == 0 ||
                                  strcasecmp(job->state, "SUSPENDED") == 0);
    if (ran && !runs_on && job->ended == JOB_UNKNOWN && !row->cell[FIELD_ENDED])
        job->ended = job->started + job->seconds;
    return 0;
}

/* A uid that has no account here stands for itself, as it does in a run. */
static const char *user_of(struct table *table, const struct tabular_row *row)
{
    const char *user = row->cell[FIELD_USER];
    const char *uid = row->cell[FIELD_UID];
    if ((user && *user) || !uid || !*uid || uid[strspn(uid, "0123456789")])
        return user;
    char **name = map_add(&table->user_names, uid, strlen(uid), NULL);
    if (!*name) {
        unsigned long number = strtoul(uid, NULL, 10);
        const struct passwd *account = number == (uid_t)number ? getpwuid((uid_t)number) : NULL;
        *name = mem_strdup(account ? account->pw_name : uid);
    }
    return *name;
}

static int read_cells(struct table *table, struct tabular_row *row, struct error *err)
{
    char *const *cell = row->cell;
    row->is_step = false;
    row->job = (struct job_record){.job_id = cell[FIELD_ID],
                                   .task = cell[FIELD_TASK],
                                   .leader = cell[FIELD_LEADER],
                                   .cluster = cell[FIELD_CLUSTER],
                                   .user = user_of(table, row),
                                   .project = cell[FIELD_PROJECT],
                                   .partition = cell[FIELD_PARTITION],
                                   .name = cell[FIELD_NAME],
                                   .step_name = cell[FIELD_STEP_NAME],
                                   .state = cell[FIELD_STATE]};
    if (read_numbers(table, row, err) < 0)
        return -1;
    return table->dialect->amend(row, err);
}

static int wrong_count(const struct table *table, size_t count, struct error *err)
{
    const struct column_name *last = table->columns.at[table->columns.count - 1];
    bool may_be_rest = count == 1 && table->held && last && last->is_free_text;
    return error_set(err, "the row has %zu field%s, and there are %zu columns%s", count,
                     count == 1 ? "" : "s", table->columns.count,
                     may_be_rest ? "; a line break in the name above would do that" : "");
}

/* Some free text holds separators. Each such column is tried until the row makes sense. */
static int parse_wide_row(struct table *table, struct parsed *parsed, size_t count,
                          struct error *err)
{
    char *cells[MOST_CELLS];
    for (size_t wide = 0; wide < table->columns.count; wide++) {
        if (!table->columns.at[wide] || !table->columns.at[wide]->is_free_text)
            continue;
        text_clear(&parsed->text);
        text_add(&parsed->text, table->lines[0].text.data);
        assign_cells(table, cells, split_cells(table, parsed->text.data, cells), wide,
                     &parsed->row);
        if (read_cells(table, &parsed->row, err) == 0)
            return 0;
    }
    return wrong_count(table, count, err);
}

static int parse_row(struct table *table, struct parsed *parsed, struct error *err)
{
    char *cells[MOST_CELLS];
    size_t count = split_cells(table, parsed->text.data, cells);
    if (count > table->columns.count && count < MOST_CELLS && table->is_raw)
        return parse_wide_row(table, parsed, count, err);
    if (count != table->columns.count)
        return wrong_count(table, count, err);
    assign_cells(table, cells, count, 0, &parsed->row);
    return read_cells(table, &parsed->row, err);
}

static int release_held(struct table *table, struct error *err)
{
    struct parsed *held = table->held;
    table->held = NULL;
    if (!held)
        return 0;
    if (table->step.name[0])
        held->row.job.step_name = table->step.name;
    return reader_emit(table->reader, held->line, &held->row.job, err);
}

static int accept_row(struct table *table, struct parsed *parsed, struct error *err)
{
    const struct job_record *job = &parsed->row.job;
    if (parsed->row.is_step) {
        int64_t seconds = job->seconds == JOB_UNKNOWN ? job->ended - job->started : job->seconds;
        if (table->held && strcmp(table->held->row.job.job_id, job->job_id) == 0)
            slurm_consider_step(&table->step, job->name, seconds);
        return 0;
    }
    if (release_held(table, err) < 0)
        return -1;
    table->held = parsed;
    table->step.name[0] = '\0';
    return 0;
}

/* A row that makes no sense may be a header, where files were put end to end, or a comment. */
static int refuse_row(struct table *table, const struct error *cause, struct error *err)
{
    const struct line *line = &table->lines[0];
    struct error bad_header;
    int is_header = try_header(table, line, &bad_header);
    if (is_header < 0)
        return release_held(table, err) < 0 ? -1 : error_set(err, "%s", bad_header.text);
    if (!is_header && line->text.data[0] != '#')
        reader_reject(table->reader, line->number, cause->text);
    return 0;
}

static int read_row(struct table *table, struct error *err)
{
    const struct line *line = &table->lines[0];
    size_t line_count = 1;
    int result = 0;
    if (line->fault) {
        reader_reject(table->reader, line->number, line->fault);
    } else if (!is_blank(line->text.data)) {
        struct parsed *parsed = &table->rows[table->held == &table->rows[0]];
        struct error cause;
        if (table->reader->fields && !table->held) /* the first good row settles it */
            use_separator_of(table, line->text.data);
        parsed->line = line->number;
        line_count = gather_row(table, &parsed->text);
        result = parse_row(table, parsed, &cause) == 0 ? accept_row(table, parsed, err)
                                                       : refuse_row(table, &cause, err);
    }
    drop_lines(table, line_count);
    return result;
}

static void table_free(struct table *table)
{
    map_free_strings(&table->user_names);
    for (size_t i = 0; i < COUNT_OF(table->lines); i++)
        text_free(&table->lines[i].text);
    for (size_t i = 0; i < COUNT_OF(table->rows); i++)
        text_free(&table->rows[i].text);
}

int tabular_read(const struct dialect *dialect, struct job_reader *reader, struct error *err)
{
    struct table table = {.dialect = dialect, .reader = reader, .user_names = MAP_OF(char *)};
    int result = find_columns(&table, err);
    while (result >= 0 && look_ahead(&table, 1))
        result = read_row(&table, err);
    if (result >= 0)
        result = release_held(&table, err);
    table_free(&table);
    return result;
}

int tabular_fit(const struct dialect *dialect, const char *head, const char *fields)
{
    struct columns columns;
    if (fields)
        return columns_read(&columns, dialect->vocabulary, fields);
    char *copy = mem_strdup(head);
    char *rest = copy;
    int known = 0;
    for (int i = 0; rest && known < 2 && i < MOST_TITLE_LINES; i++)
        known = columns_read(&columns, dialect->vocabulary, strsep(&rest, "\n"));
    free(copy);
    return known < 2 ? 0 : known;
}
