/* Runs sacct for the jobs of a period.
 *
 * sacct escapes nothing, so a job's name could pass for further columns or rows. The delimiter is
 * therefore a random word, made after every name in the reply was chosen. */
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/process.h"
#include "ingest/jobs/source.h"

enum { WORD_BYTES = 48 };

/* JobName is last, so a line with no delimiter is the rest of a name. */
static const char format[] = "--format=JobIDRaw,JobID,Cluster,User,UID,Account,Partition,Submit,"
                             "Start,End,ElapsedRaw,State,NNodes,NCPUS,AllocTRES,JobName";

struct sacct_run {
    const struct job_source *source;
    const char *program;
    char delimiter[WORD_BYTES];
    FILE *output, *table;
};

static int await_sacct(const struct process *sacct, struct error *err)
{
    struct text said = {0};
    double deadline = clock_elapsed() + sacct->timeout_seconds;
    int result = process_run(sacct, &said, err);
    /* It exits with 0 after some failures, as of the period. */
    const char *complaint = strstr(text_get(&said), "error:");
    if (result == 0 && complaint)
        result =
            error_set(err, "%s: %.*s", sacct->words[0], (int)strcspn(complaint, "\n"), complaint);
    else if (result < 0 && sacct->timeout_seconds > 0 && clock_elapsed() > deadline)
        error_set(err, "%s; raise jobs.timeout, or shorten jobs.window", err->text);
    text_free(&said);
    return result;
}

static int ask_sacct(const struct sacct_run *run, const struct request *request, struct error *err)
{
    char from[WORD_BYTES], to[WORD_BYTES];
    snprintf(from, sizeof from, "uts%lld", (long long)request->from);
    snprintf(to, sizeof to, "uts%lld", (long long)request->to);
    const char *clusters = config_text(run->source->config, "jobs.clusters");
    const char *optional[4] = {0};
    size_t count = 0;
    if (!config_bool(run->source->config, "jobs.steps"))
        optional[count++] = "--allocations";
    if (clusters) {
        optional[count++] = "--clusters";
        optional[count] = clusters;
    }
    const char *words[] = {run->program,  "--allusers",  "--duplicates", "--parsable2",
                           "--noconvert", "--delimiter", run->delimiter, format,
                           "--starttime", from,          "--endtime",    to,
                           optional[0],   optional[1],   optional[2],    NULL};

    const char *epoch_times[] = {"SLURM_TIME_FORMAT=%s", NULL};
    struct process sacct = {.words = words,
                            .settings = epoch_times,
                            .timeout_seconds = run->source->timeout_seconds,
                            .results = run->output};
    return await_sacct(&sacct, err);
}

static void write_fields(const char *line, const char *delimiter, FILE *table)
{
    size_t length = strlen(delimiter);
    for (; *line && *line != '\n'; line++) {
        if (*line == *delimiter && strncmp(line, delimiter, length) == 0) {
            fputc_unlocked('\x1f', table);
            line += length - 1;
        } else {
            fputc_unlocked((unsigned char)*line < ' ' ? ' ' : *line, table);
        }
    }
}

/* Gives each job one line, with the unit separator between its fields. A wrapper around sacct that
 * ignores the delimiter has its output taken as it is. */
static FILE *make_table(const struct sacct_run *run)
{
    char *line = NULL;
    size_t size = 0;
    bool has_rows = false;
    rewind(run->output);
    while (getline(&line, &size, run->output) >= 0) {
        bool starts_row = strstr(line, run->delimiter) != NULL;
        if (has_rows)
            fputc(starts_row ? '\n' : ' ', run->table);
        has_rows |= starts_row;
        if (has_rows)
            write_fields(line, run->delimiter, run->table);
    }
    free(line);
    return has_rows ? run->table : run->output;
}

static int run_sacct(struct sacct_run *run, struct request *request, struct error *err)
{
    unsigned long long random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return error_errno(err, "cannot get random bytes");
    snprintf(run->delimiter, sizeof run->delimiter, "<%llx>", random);
    if (!process_exists(run->program))
        return error_set(err, "there is no program %s; set jobs.sacct, or jobs.url for slurmrestd",
                         run->program);
    request->may_pass = ask_sacct(run, request, err) < 0;
    return request->may_pass ? -1 : source_load(run->source, request, make_table(run), NULL, err);
}

int sacct_fetch(struct job_source *source, struct request *request, struct error *err)
{
    struct sacct_run run = {.source = source, .program = config_text(source->config, "jobs.sacct")};
    FILE **files[] = {&run.output, &run.table};
    size_t opened = 0;
    while (opened < COUNT_OF(files) && (*files[opened] = source_scratch_file(err)))
        opened++;
    int result = opened < COUNT_OF(files) ? -1 : run_sacct(&run, request, err);
    while (opened)
        fclose(*files[--opened]);
    return result;
}
