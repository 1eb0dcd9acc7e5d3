#include "reports/show/summary.h"

#include <math.h>
#include <string.h>

#include "base/format.h"
#include "base/memory.h"

const char *const time_part_names[TIME_PARTS] = {"compute", "transfer", "waiting",
                                                 "transfer or waiting"};

static const char *const profile_names[PROFILE_COUNT] = {[PROFILE_RANK_0] = "rank 0",
                                                         [PROFILE_LEAST] = "least MPI",
                                                         [PROFILE_AVERAGE] = "average",
                                                         [PROFILE_MOST] = "most MPI"};

bool summary_is_in_run(const struct run_call *call)
{
    return call->function->class != CLASS_INIT;
}

void summary_split_call(const struct run_call *call, double seconds[TIME_PARTS])
{
    double unsplit = call->seconds;
    for (size_t i = 0; i < call->size_count; i++) {
        const struct run_size *size = &call->sizes[i];
        if (isnan(size->wait_seconds))
            continue;
        seconds[TIME_WAITING] += size->wait_seconds;
        seconds[TIME_TRANSFER] += size->seconds - size->wait_seconds;
        unsplit -= size->seconds;
    }
    static const double rounding = 1e-9;
    if (unsplit > rounding * call->seconds)
        seconds[TIME_UNSPLIT] += unsplit;
}

void summary_split_run(const struct run *run, double shares[TIME_PARTS])
{
    double seconds[TIME_PARTS] = {[TIME_UNSPLIT] = run->call_count ? 0 : run->mpi_seconds};
    for (size_t i = 0; i < run->call_count; i++)
        if (summary_is_in_run(&run->calls[i]))
            summary_split_call(&run->calls[i], seconds);
    for (enum time_part part = 0; part < TIME_PARTS; part++)
        shares[part] = run_share(run, seconds[part]);
    shares[TIME_COMPUTE] = 1 - run->mpi_fraction;
}

static void add_counted(struct text *out, int64_t count, const char *noun)
{
    text_printf(out, "%s %s%s", format_count((double)count).text, noun, count == 1 ? "" : "s");
}

char *summary_size(const struct run *run)
{
    struct text out = {0};
    add_counted(&out, run->ranks, "rank");
    text_add(&out, " on ");
    add_counted(&out, run->nodes, "node");
    text_printf(&out, " for %s", format_seconds(run->seconds).text);
    if (!isnan(run->core_hours))
        text_printf(&out, ", %s core-hours", format_number(run->core_hours).text);
    return text_take(&out);
}

char *summary_origin(const struct run *run)
{
    struct text out = {0};
    text_printf(&out, "Run %s", run->id);
    if (run->job_id)
        text_printf(&out, ", job %s", run->job_id);
    if (run->user)
        text_printf(&out, ", %s", run->user);
    text_printf(&out, ", %s", format_time((int64_t)run->started).text);
    if (run->library)
        text_printf(&out, ", %s", run->library);
    if (run->library && run->library_version && run->library_version[0])
        text_printf(&out, " %s", run->library_version);
    return text_take(&out);
}

char *summary_warning(const struct run *run)
{
    struct text out = {0};
    if (run->flags & RUN_SYNTHETIC)
        text_add(&out, "Synthetic data: this run never took place. ");
    if (!run->complete)
        text_printf(&out, "Partial: the figures are of %s of the %s ranks, as last recorded. ",
                    format_count((double)run->ranks_recorded).text,
                    format_count((double)run->ranks).text);
    if (run->flags & RUN_PAUSED)
        text_add(&out, "Paused: the shares leave out the time when measuring was off. ");
    if (run->flags & RUN_INEXACT_RECEIVES)
        text_add(&out, "Inexact: MPI did not tell what some receives got, so the bytes received "
                       "may be off. ");
    if (run->flags & RUN_PRUNED && !run->call_count)
        text_add(&out, "Pruned: the database has only this run's totals. ");
    return out.length ? string_trim(text_take(&out)) : NULL;
}

char *summary_stake(const struct finding *finding)
{
    if (isnan(finding->core_hours))
        return mem_printf("at most %s of the run", format_percent(finding->share).text);
    return mem_printf("at most %s core-hours (%s)",
                      format_number(advice_shown_stake(finding->core_hours)).text,
                      format_percent(finding->share).text);
}

static void add_bytes(struct table *table, int64_t bytes)
{
    table_add_real(table, bytes ? (double)bytes : NAN);
}

void summary_functions(struct table *table, const struct run *run, size_t most_rows)
{
    table_add_column(table, "Function (all ranks)", UNIT_PLAIN);
    table_add_column(table, "of run", UNIT_FRACTION);
    table_add_column(table, "time", UNIT_SECONDS);
    table_add_column(table, "waiting", UNIT_SECONDS);
    table_add_column(table, "calls", UNIT_COUNT);
    table_add_column(table, "sent", UNIT_BYTES);
    table_add_column(table, "received", UNIT_BYTES);
    for (size_t i = 0; i < run->call_count && table_rows(table) < most_rows; i++) {
        const struct run_call *call = &run->calls[i];
        if (!summary_is_in_run(call))
            continue;
        table_add_text(table, call->function->name);
        table_add_real(table, run_share(run, call->seconds));
        table_add_real(table, call->seconds);
        table_add_real(table, call->wait_seconds);
        table_add_integer(table, call->calls);
        add_bytes(table, call->bytes_sent);
        add_bytes(table, call->bytes_received);
    }
}

static const struct run_call *longest_call(const struct run_profile *profile)
{
    const struct run_call *longest = NULL;
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct run_call *call = &profile->calls[i];
        if (summary_is_in_run(call) && (!longest || call->seconds > longest->seconds))
            longest = call;
    }
    return longest;
}

void summary_ranks(struct table *table, const struct run *run)
{
    table_add_column(table, "Ranks", UNIT_PLAIN);
    table_add_column(table, "rank", UNIT_COUNT);
    table_add_column(table, "MPI share", UNIT_FRACTION);
    table_add_column(table, "in MPI", UNIT_SECONDS);
    table_add_column(table, "top function", UNIT_PLAIN);
    for (enum profile_kind kind = 0; run->extras && kind < PROFILE_COUNT; kind++) {
        const struct run_profile *profile = &run->extras->profiles[kind];
        if (profile->rank < 0)
            continue;
        const struct run_call *call = longest_call(profile);
        char *longest =
            call ? mem_printf("%s, %s", call->function->name, format_seconds(call->seconds).text)
                 : NULL;
        table_add_text(table, profile_names[kind]);
        table_add_integer(table, profile->rank);
        table_add_real(table, profile->mpi_fraction);
        table_add_real(table, profile->mpi_seconds);
        table_add_text(table, longest);
        free(longest);
    }
}

void summary_rank_functions(struct table *table, const struct run *run, enum profile_kind kind)
{
    if (!run->extras)
        return;
    const struct run_profile *profile = &run->extras->profiles[kind];
    for (enum profile_kind earlier = 0; earlier < kind; earlier++)
        if (run->extras->profiles[earlier].rank == profile->rank)
            return;
    char *title = mem_printf("Rank %s", format_count((double)profile->rank).text);
    table_add_column(table, title, UNIT_PLAIN);
    free(title);
    table_add_column(table, "time", UNIT_SECONDS);
    table_add_column(table, "calls", UNIT_COUNT);
    table_add_column(table, "sent", UNIT_BYTES);
    table_add_column(table, "received", UNIT_BYTES);
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct run_call *call = &profile->calls[i];
        if (!summary_is_in_run(call))
            continue;
        table_add_text(table, call->function->name);
        table_add_real(table, call->seconds);
        table_add_integer(table, call->calls);
        add_bytes(table, call->bytes_sent);
        add_bytes(table, call->bytes_received);
    }
}

static void describe_balance(struct text *out, const struct run *run)
{
    if (isnan(run->load_balance))
        text_add(out, "load balance not known for this run");
    else
        text_printf(out, "load balance %s, communication efficiency %s (1 is best)",
                    format_ratio(run->load_balance).text,
                    format_ratio(run->communication_efficiency).text);
}

static void describe_threads(struct text *out, const struct run *run)
{
    const char *required = thread_level_name(run->thread_required);
    const char *provided = thread_level_name(run->thread_provided);
    text_printf(out, "%s per rank called MPI", format_count((double)run->mpi_threads).text);
    if (run->omp_threads > 0)
        text_printf(out, ", %s in OpenMP", format_count((double)run->omp_threads).text);
    if (required)
        text_printf(out, "; asked for %s", required);
    if (provided && run->thread_provided != run->thread_required)
        text_printf(out, "; got %s", provided);
    if (!isnan(run->cores)) {
        text_add(out, "; ");
        add_counted(out, llround(run->cores), "core");
    }
}

static void describe_traffic(struct text *out, const struct run *run)
{
    if (run->local_bytes >= 0 && run->remote_bytes > 0)
        text_printf(out, "point-to-point: %s within nodes, %s between them",
                    format_bytes((double)run->local_bytes).text,
                    format_bytes((double)run->remote_bytes).text);
}

/* 1.42G: a counter's last digits are noise. */
static void add_rounded(struct text *out, double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    enum { STEP = 1000 };
    size_t prefix = 0;
    for (; value >= STEP && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= STEP;
    text_printf(out, "%s%s", format_number(value).text, prefixes[prefix]);
}

static void describe_counters(struct text *out, const struct run *run)
{
    if (!isnan(run->cpu_seconds))
        text_printf(out, "CPU time %s", format_seconds(run->cpu_seconds).text);
    if (run->peak_bytes >= 0)
        text_printf(out, "%speak memory of a rank %s", out->length ? ", " : "",
                    format_bytes((double)run->peak_bytes).text);
    for (size_t i = 0; i < run->counter_count; i++) {
        text_printf(out, "%s%s ", out->length ? ", " : "", run->counters[i].event);
        add_rounded(out, run->counters[i].value);
    }
    if (!out->length)
        text_add(out, "none recorded");
}

void summary_facts(struct table *table, const struct run *run)
{
    static const struct {
        const char *name;
        void (*describe)(struct text *out, const struct run *run);
    } facts[] = {{"Balance", describe_balance},
                 {"Threads", describe_threads},
                 {"Traffic", describe_traffic},
                 {"Counters", describe_counters}};
    table_add_column(table, "name", UNIT_PLAIN);
    table_add_column(table, "text", UNIT_PLAIN);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        struct text text = {0};
        facts[i].describe(&text, run);
        if (text.length) {
            table_add_text(table, facts[i].name);
            table_add_text(table, text_get(&text));
        }
        text_free(&text);
    }
}

static void add_sizes(struct histogram *histogram, const struct run_call *call)
{
    for (size_t i = 0; i < call->size_count; i++) {
        histogram->messages[call->sizes[i].bin] += (double)call->sizes[i].messages;
        histogram->seconds[call->sizes[i].bin] += call->sizes[i].seconds;
    }
}

size_t summary_histograms(const struct run *run, struct histogram **histograms)
{
    size_t count = 0;
    *histograms = NULL;
    for (size_t i = 0; i < run->call_count; i++) {
        const struct run_call *call = &run->calls[i];
        if (!function_sends(call->function) || !call->size_count)
            continue;
        if (!count)
            MEM_APPEND(*histograms, count)->name = "point-to-point sends";
        add_sizes(*histograms, call);
    }
    for (size_t i = 0; i < run->call_count; i++) {
        const struct run_call *call = &run->calls[i];
        if (call->function->class == CLASS_P2P || !call->block_bytes || !call->size_count)
            continue;
        struct histogram *histogram = MEM_APPEND(*histograms, count);
        histogram->name = call->function->name;
        add_sizes(histogram, call);
    }
    return count;
}
