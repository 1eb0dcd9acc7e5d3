/* The accounting logs of PBS Pro and OpenPBS: lines of "local time;type;job id;text". */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "ingest/jobs/reader.h"

enum attribute {
    USER,
    ACCOUNT,
    PROJECT,
    QUEUE,
    NAME,
    SUBMITTED,
    STARTED,
    ENDED,
    HOSTS,
    CORES,
    CHUNKS,
    EXIT_STATUS,
    ATTRIBUTES
};

static const char *const attribute_names[ATTRIBUTES] = {[USER] = "user",
                                                        [ACCOUNT] = "account",
                                                        [PROJECT] = "project",
                                                        [QUEUE] = "queue",
                                                        [NAME] = "jobname",
                                                        [SUBMITTED] = "ctime",
                                                        [STARTED] = "start",
                                                        [ENDED] = "end",
                                                        [HOSTS] = "exec_host",
                                                        [CORES] = "Resource_List.ncpus",
                                                        [CHUNKS] = "Resource_List.nodect",
                                                        [EXIT_STATUS] = "Exit_status"};

enum { EXIT_WALL_TIME = -29, EXIT_BY_SIGNAL = 256 };

/* A digit stands for any. */
static const char stamp_form[] = "00/00/0000 00:00:00";

struct entry {
    char *stamp, *job_id;
    char type;
    char *value[ATTRIBUTES]; /* NULL if it is absent */
};

static bool is_entry(const char *line)
{
    for (const char *form = stamp_form; *form; form++, line++)
        if (*form == '0' ? *line < '0' || *line > '9' : *line != *form)
            return false;
    return line[0] == ';' && line[1] && line[2] == ';';
}

/* Takes the next NAME=VALUE off `*rest`. A value in quotes ends at a quote before a space. */
static char *next_attribute(char **rest, char **name)
{
    *name = *rest + strspn(*rest, " ");
    char *value = *name + strcspn(*name, "= ");
    if (*value == '=')
        *value++ = '\0';
    char *end = strchrnul(value, ' ');
    if (*value == '"' || *value == '\'') {
        char quote = *value++;
        end = strchrnul(value, quote);
        while (*end && end[1] && end[1] != ' ')
            end = strchrnul(end + 1, quote);
    }
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return value;
}

static int split_entry(char *line, struct entry *entry, struct error *err)
{
    if (!is_entry(line) || !strchr(line + sizeof stamp_form + 2, ';'))
        return error_set(err, "expected 'MM/DD/YYYY HH:MM:SS;TYPE;JOB;TEXT'");
    *entry = (struct entry){0};
    entry->stamp = strsep(&line, ";");
    entry->type = line[0];
    line += 2;
    entry->job_id = strsep(&line, ";");
    while (line) {
        char *name;
        char *value = next_attribute(&line, &name);
        for (int i = 0; i < ATTRIBUTES; i++)
            if (!entry->value[i] && strcmp(name, attribute_names[i]) == 0)
                entry->value[i] = value;
    }
    return 0;
}

static int read_state(const struct entry *entry, struct job_record *job, struct error *err)
{
    const char *text = entry->value[EXIT_STATUS];
    if (entry->type == 'R')
        job->state = "REQUEUED";
    if (entry->type == 'R' || !text)
        return 0;
    char *end;
    long status = strtol(text, &end, 10);
    if (end == text || *end)
        return error_set(err, "Exit_status: '%.80s' is not a number", text);
    job->state = status == 0                          ? "COMPLETED"
                 : status == EXIT_WALL_TIME           ? "TIMEOUT"
                 : status == EXIT_BY_SIGNAL + SIGTERM ? "CANCELLED"
                                                      : "FAILED";
    return 0;
}

/* exec_host reads "n1/0*32+n1/1*32+n2/0". PBS's own count of nodes is really that of these chunks.
 */
static int read_hosts(char *list, struct job_record *job, struct error *err)
{
    struct map hosts = MAP_OF(bool);
    int64_t chunks = 0;
    int64_t cores = 0;
    int result = 0;
    for (; list && result == 0; chunks++) {
        char *count = strsep(&list, "+");
        const char *host = strsep(&count, "*");
        int64_t chunk_cores;
        result = value_count(count, &chunk_cores, err);
        cores += result < 0 || chunk_cores == JOB_UNKNOWN ? 1 : chunk_cores;
        map_add(&hosts, host, strcspn(host, "/"), NULL);
    }
    if (chunks >= job->nodes)
        job->nodes = (int64_t)hosts.count;
    if (job->cores == JOB_UNKNOWN)
        job->cores = cores;
    map_free(&hosts);
    return result < 0 ? error_context(err, "exec_host") : 0;
}

static int read_numbers(struct job_reader *reader, const struct entry *entry,
                        struct job_record *job, struct error *err)
{
    struct moment times[ENDED + 1];
    for (enum attribute i = SUBMITTED; i <= ENDED; i++)
        if (value_time(&reader->calendar, entry->value[i], &times[i], err) < 0)
            return error_context(err, "%s", attribute_names[i]);
    value_settle_times(job, times[SUBMITTED], times[STARTED], times[ENDED]);
    if (job->ended == JOB_UNKNOWN)
        return error_set(err, "the record has no 'end'; it may have been cut short");
    if (value_count(entry->value[CORES], &job->cores, err) < 0)
        return error_context(err, "%s", attribute_names[CORES]);
    if (value_count(entry->value[CHUNKS], &job->nodes, err) < 0)
        return error_context(err, "%s", attribute_names[CHUNKS]);
    char *hosts = entry->value[HOSTS];
    return hosts && *hosts ? read_hosts(hosts, job, err) : 0;
}

/* Types E and R: an attempt has ended. */
static int read_ending(struct job_reader *reader, const struct entry *entry, struct job_record *job,
                       struct error *err)
{
    const char *account = entry->value[ACCOUNT];
    const char *project = entry->value[PROJECT];
    if (project && strcmp(project, "_pbs_project_default") == 0)
        project = NULL;
    job->project = account && *account ? account : project;
    job->user = entry->value[USER];
    job->partition = entry->value[QUEUE];
    job->name = entry->value[NAME];
    return read_numbers(reader, entry, job, err) < 0 ? -1 : read_state(entry, job, err);
}

/* Types D and A. They are all that is known of a job that never left the queue; for one that ran,
 * its E takes their place. */
static int read_removal(struct job_reader *reader, const struct entry *entry,
                        struct job_record *job, struct error *err)
{
    enum { DAY_AT = 3, YEAR_AT = 6, CLOCK_AT = 11 };
    const char *stamp = entry->stamp;
    char iso[sizeof stamp_form];
    snprintf(iso, sizeof iso, "%.4s-%.2s-%.2s %.8s", stamp + YEAR_AT, stamp, stamp + DAY_AT,
             stamp + CLOCK_AT);
    struct moment removed;
    if (value_time(&reader->calendar, iso, &removed, err) < 0)
        return -1;
    job->ended = removed.early;
    job->state = "CANCELLED";
    return 0;
}

/* 1 if the line is about a job. An array's parent, as in 4711[].pbs1, is none. */
static int parse_line(struct job_reader *reader, char *line, struct job_record *job,
                      struct error *err)
{
    struct entry entry;
    if (split_entry(line, &entry, err) < 0)
        return -1;
    if (!strchr("ERDA", entry.type) || strstr(entry.job_id, "[]"))
        return 0;
    *job = job_record_blank();
    job->job_id = entry.job_id;
    bool is_ending = entry.type == 'E' || entry.type == 'R';
    return (is_ending ? read_ending : read_removal)(reader, &entry, job, err) < 0 ? -1 : 1;
}

static int read_log(struct job_reader *reader, struct error *err)
{
    const char *fault;
    for (char *line; (line = input_line(reader->input, &fault));) {
        struct job_record job;
        line = string_trim(line);
        int is_job = *line && *line != '#' ? parse_line(reader, line, &job, err) : 0;
        if (fault || is_job < 0)
            reader_reject(reader, reader->input->line, fault ? fault : err->text);
        else if (is_job && reader_emit(reader, reader->input->line, &job, err) < 0)
            return -1;
    }
    return 0;
}

static int fit(const char *head, const char *fields)
{
    (void)fields;
    for (const char *line = head; line; line = strchr(line, '\n')) {
        line += strspn(line, " \n");
        if (is_entry(line))
            return 1;
    }
    return 0;
}

const struct job_format job_format_pbs = {"PBS accounting log", fit, read_log};
