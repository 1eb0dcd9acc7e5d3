#include "reports/show/summary.h"

#include <math.h>
#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "reports/show/gpu_view.h"

const char *const time_part_names[TIME_PARTS] = {[TIME_COMPUTE] = "compute",
                                                 [TIME_WAITING] = "waiting",
                                                 [TIME_TRANSFER] = "transfer",
                                                 [TIME_IO] = "I/O",
                                                 [TIME_UNSPLIT] = "transfer or waiting"};

static const char *const profile_names[PROFILE_COUNT] = {[PROFILE_RANK_0] = "rank 0",
                                                         [PROFILE_LEAST] = "least MPI",
                                                         [PROFILE_AVERAGE] = "average",
                                                         [PROFILE_MOST] = "most MPI"};

bool summary_is_in_run(const struct run_call *call)
{
    return call->function->class != CLASS_INIT;
}

void show_find_verdict(struct shown *shown, const struct advice_limits *limits)
{
    struct run *run = shown->run;
    shown->sites = sites_name(run);
    shown->verdict = verdict_of(&(struct rule_input){run, limits, .job_cores = NAN});
    const struct named_site *site = site_of_cost(&shown->sites, run, shown->verdict.cost);
    g_autofree char *place = site ? site_text(site, 2) : NULL;
    g_autofree char *sentence = verdict_sentence(&shown->verdict, run, place);
    shown->place = pool_strdup(&run->pool, place);
    shown->sentence = pool_strdup(&run->pool, sentence);
}

char *summary_waiting_range(const struct run *run)
{
    static const double loose = 0.03;
    double least = run_share(run, run->least_wait_seconds);
    double most = run_share(run, run->most_wait_seconds);
    if (!(most - least > loose))
        return NULL;
    return g_strdup_printf("%.0f%% to %.0f%%", floor(100 * least), ceil(100 * most));
}

static void add_counted(GString *out, int64_t count, const char *noun)
{
    g_string_append_printf(out, "%s %s%s", format_count((double)count).text, noun,
                           count == 1 ? "" : "s");
}

char *summary_size(const struct run *run)
{
    GString *out = g_string_new(NULL);
    add_counted(out, run->ranks, "rank");
    g_string_append(out, " on ");
    add_counted(out, run->nodes, "node");
    double seconds = run_true_seconds(run);
    double stretch = seconds > run->seconds ? seconds / run->seconds : 1;
    double core_hours = run->core_hours * stretch;
    g_string_append_printf(out, " for %s", format_seconds(seconds).text);
    if (!isnan(core_hours))
        g_string_append_printf(out, ", %s core-hours", format_number(core_hours).text);
    if (run->gpu_hours > 0)
        g_string_append_printf(out, ", %s GPU-hours", format_number(run->gpu_hours * stretch).text);
    return g_string_free(out, FALSE);
}

char *summary_origin(const struct run *run)
{
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "Run %s", run->id);
    if (run->job_id && run->task && strcmp(run->task, run->job_id) != 0)
        g_string_append_printf(out, ", job %s (%s)", run->task, run->job_id);
    else if (run->job_id)
        g_string_append_printf(out, ", job %s", run->job_id);
    if (run->user)
        g_string_append_printf(out, ", %s", run->user);
    g_string_append_printf(out, ", %s", format_time((int64_t)run->started).text);
    if (run->library)
        g_string_append_printf(out, ", %s", run->library);
    if (run->library && run->library_version)
        g_string_append_printf(out, " %s", run->library_version);
    return g_string_free(out, FALSE);
}

static void describe_partial(GString *out, const struct run *run)
{
    g_string_append(out, "Partial: ");
    if (run->is_unloaded)
        g_string_append(out, "it is still going or has just stopped, and ");
    else if (g_strcmp0(run->job_state, "TIMEOUT") == 0)
        g_string_append(out, "the job hit its time limit (TIMEOUT), and ");
    else if (run->job_state)
        g_string_append_printf(out, "the job's state is %s, and ", run->job_state);
    if (run->ranks_recorded < run->ranks)
        g_string_append_printf(out, "the figures are of %s of the %s ranks, as last recorded. ",
                               format_count((double)run->ranks_recorded).text,
                               format_count((double)run->ranks).text);
    else
        g_string_append_printf(out, "the figures are of the first %s, as last recorded. ",
                               format_seconds(run->seconds).text);
}

char *summary_warning(const struct run *run)
{
    GString *out = g_string_new(NULL);
    if (run->flags & RUN_SYNTHETIC)
        g_string_append(out, "Synthetic data: this run never took place. ");
    if (!run->complete)
        describe_partial(out, run);
    if (run->flags & RUN_BYPASSED)
        g_string_append(out,
                        "No MPI figures: some MPI calls bypassed the collector, as calls from a "
                        "library opened with RTLD_DEEPBIND do. ");
    if (run->flags & RUN_NCCL_ONLY)
        g_string_append(out, "No MPI figures: this run used NCCL without MPI. ");
    if (run->flags & RUN_NCCL_INCOMPLETE)
        g_string_append(out, "NCCL's counts are lower bounds: it does not report every launch of a "
                             "CUDA graph, or some calls could not be counted. ");
    if (run->flags & RUN_IMPORTED)
        g_string_append(out, "Imported from an APMPI log: time in MPI-IO and other functions that "
                             "APMPI does not wrap counts as compute. ");
    if (run->flags & RUN_NO_SHARES)
        g_string_append(out, "Its shares are unknown: several threads called MPI, or its length "
                             "is too coarse. ");
    if (run->flags & RUN_PAUSED)
        g_string_append(out, "Paused: the shares leave out the time when measuring was off. ");
    if (run->flags & RUN_INEXACT_RECEIVES)
        g_string_append(out,
                        "Inexact: MPI did not tell what some receives got, so the bytes received "
                        "may be off. ");
    if (run->flags & RUN_PRUNED && !run->call_count)
        g_string_append(out, "Pruned: the database has only this run's totals. ");
    g_strchomp(out->str);
    return g_string_free(out, out->len == 0);
}

char *summary_no_advice(const struct shown *shown)
{
    if (shown->withheld)
        return g_strdup_printf("None, because %s.", shown->withheld);
    return g_strdup(shown->verdict.limit == LIMIT_COMPUTE
                        ? "None: MPI takes little of this run."
                        : "None beyond the verdict: its rule is off, or does not apply here.");
}

char *summary_stake(const struct finding *finding)
{
    if (finding->gpu_hours > 0)
        return g_strdup_printf("at most %s GPU-hours (%s)", format_number(finding->gpu_hours).text,
                               format_percent(finding->share).text);
    if (isnan(finding->core_hours))
        return g_strdup_printf("at most %s of the run", format_percent(finding->share).text);
    return g_strdup_printf("at most %s core-hours (%s)", format_number(finding->core_hours).text,
                           format_percent(finding->share).text);
}

static void add_bytes(struct table *table, int64_t bytes)
{
    table_add_real(table, bytes > 0 ? (double)bytes : NAN);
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

static int by_mpi_fraction(const void *left, const void *right)
{
    const struct run_host *a = left, *b = right;
    return (a->mpi_fraction > b->mpi_fraction) - (a->mpi_fraction < b->mpi_fraction);
}

void summary_hosts(struct table *table, const struct run *run, size_t most_rows)
{
    size_t count = run->host_count;
    if (count < (most_rows == SIZE_MAX ? 1 : 2) || isnan(run->mpi_fraction))
        return;
    g_autofree struct run_host *hosts = g_new(struct run_host, count);
    qsort(memcpy(hosts, run->hosts, count * sizeof *hosts), count, sizeof *hosts, by_mpi_fraction);
    table_add_column(table, "Host", UNIT_PLAIN);
    table_add_column(table, "ranks", UNIT_COUNT);
    table_add_column(table, "first rank", UNIT_COUNT);
    table_add_column(table, "MPI share", UNIT_FRACTION);
    table_add_column(table, "least of a rank", UNIT_FRACTION);
    for (size_t i = 0; i < count; i++) {
        if (i >= most_rows / 2 && count - i > most_rows / 2)
            continue;
        table_add_text(table, hosts[i].name);
        table_add_integer(table, hosts[i].ranks);
        table_add_integer(table, hosts[i].first_rank);
        table_add_real(table, hosts[i].mpi_fraction);
        table_add_real(table, hosts[i].least_mpi_fraction);
    }
}

static const struct run_call *longest_call(const struct run_profile *profile)
{
    for (size_t i = 0; i < profile->call_count; i++)
        if (summary_is_in_run(&profile->calls[i]))
            return &profile->calls[i];
    return NULL;
}

void summary_ranks(struct table *table, const struct run *run)
{
    table_add_column(table, "Ranks", UNIT_PLAIN);
    table_add_column(table, "rank", UNIT_COUNT);
    table_add_column(table, "MPI share", UNIT_FRACTION);
    table_add_column(table, "in MPI", UNIT_SECONDS);
    table_add_column(table, "top function", UNIT_PLAIN);
    for (enum profile_kind kind = 0; run->extras && kind < PROFILE_COUNT; kind++) {
        const struct run_profile *profile = run->extras->profiles[kind];
        if (!profile)
            continue;
        const struct run_call *call = longest_call(profile);
        g_autofree char *longest = call ? g_strdup_printf("%s, %s", call->function->name,
                                                          format_seconds(call->seconds).text)
                                        : NULL;
        table_add_text(table, profile_names[kind]);
        table_add_integer(table, profile->rank.rank);
        table_add_real(table, rank_mpi_fraction(&profile->rank));
        table_add_real(table, seconds_from_ns((double)profile->rank.mpi_ns));
        table_add_text(table, longest);
    }
}

void summary_rank_functions(struct table *table, const struct run *run, enum profile_kind kind)
{
    if (!run->extras || !run->extras->profiles[kind])
        return;
    const struct run_profile *profile = run->extras->profiles[kind];
    for (enum profile_kind earlier = 0; earlier < kind; earlier++)
        if (run->extras->profiles[earlier] &&
            run->extras->profiles[earlier]->rank.rank == profile->rank.rank)
            return;
    g_autofree char *title =
        g_strdup_printf("Rank %s", format_count((double)profile->rank.rank).text);
    table_add_column(table, title, UNIT_PLAIN);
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

static void describe_balance(GString *out, const struct run *run)
{
    if (run->flags & RUN_NCCL_ONLY)
        return;
    if (isnan(run->load_balance))
        g_string_append(out, "load balance not known for this run");
    else
        g_string_append_printf(out, "load balance %s, communication efficiency %s (1 is best)",
                               format_ratio(run->load_balance).text,
                               format_ratio(run->communication_efficiency).text);
}

static void describe_threads(GString *out, const struct run *run)
{
    if (run->flags & RUN_NCCL_ONLY)
        return;
    const char *required = thread_level_name(run->thread_required);
    const char *provided = thread_level_name(run->thread_provided);
    if (run->mpi_threads < 0)
        g_string_append(out, "not known how many called MPI");
    else
        g_string_append_printf(out, "%s per rank called MPI",
                               format_count((double)run->mpi_threads).text);
    if (run->omp_threads > 0)
        g_string_append_printf(out, ", %s in OpenMP", format_count((double)run->omp_threads).text);
    if (required)
        g_string_append_printf(out, "; asked for %s", required);
    if (provided && run->thread_provided != run->thread_required)
        g_string_append_printf(out, "; got %s", provided);
    if (!isnan(run->cores)) {
        g_string_append(out, "; ");
        add_counted(out, llround(run->cores), "core");
    }
}

static void describe_traffic(GString *out, const struct run *run)
{
    if (run->local_bytes >= 0 && run->remote_bytes > 0)
        g_string_append_printf(out, "point-to-point: %s within nodes, %s between them",
                               format_bytes((double)run->local_bytes).text,
                               format_bytes((double)run->remote_bytes).text);
}

/* 1.42G: a counter's last digits are noise. */
static void add_rounded(GString *out, double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    enum { STEP = 1000 };
    size_t prefix = 0;
    for (; value >= STEP && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= STEP;
    g_string_append_printf(out, "%s%s", format_number(value).text, prefixes[prefix]);
}

static void describe_counters(GString *out, const struct run *run)
{
    if (!isnan(run->cpu_seconds))
        g_string_append_printf(out, "CPU time %s", format_seconds(run->cpu_seconds).text);
    if (run->peak_bytes >= 0)
        g_string_append_printf(out, "%speak memory of a rank %s", out->len ? ", " : "",
                               format_bytes((double)run->peak_bytes).text);
    for (size_t i = 0; i < run->counter_count; i++) {
        g_string_append_printf(out, "%s%s ", out->len ? ", " : "", run->counters[i].event);
        add_rounded(out, run->counters[i].value);
    }
    if (!out->len)
        g_string_append(out, "none recorded");
}

void summary_facts(struct table *table, const struct run *run)
{
    static const struct {
        const char *name;
        void (*describe)(GString *out, const struct run *run);
    } facts[] = {{"Balance", describe_balance},
                 {"Threads", describe_threads},
                 {"Traffic", describe_traffic},
                 {"GPU", gpu_view_describe},
                 {"Counters", describe_counters}};
    table_add_column(table, "name", UNIT_PLAIN);
    table_add_column(table, "text", UNIT_PLAIN);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        facts[i].describe(text, run);
        if (text->len) {
            table_add_text(table, facts[i].name);
            table_add_text(table, text->str);
        }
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
    gpu_view_add_histograms(run, histograms, &count);
    return count;
}
