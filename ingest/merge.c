/* Merging: a run's names, its ranks' totals, its cores and its counters. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "ingest/match.h"
#include "ingest/merge_steps.h"

static const double NS_PER_SECOND = 1e9;

struct node {
    struct ranges cpus;
    double cores_per_cpu;
    double unplaced_cores; /* of parts that count their cores, but do not say which */
};

struct sums {
    struct run *run;
    int64_t started_us;
    double span_ns, rank_ns, mpi_ns, mpi_ns_per_thread, collective_ns, p2p_ns, cpu_ns;
    double compute_ns;                       /* time outside MPI */
    double most_compute_ns, next_compute_ns; /* that of the two busiest ranks */
    struct map nodes;
    int64_t ranks_with_cores;
};

/* The part with the lowest rank speaks for the run. */
static struct run *new_run(const struct part *part, const struct record *record)
{
    struct run *run = mem_alloc(1, sizeof *run);
    run->user = mem_strdup(part->user);
    run->cluster = mem_strdup(part->cluster);
    run->job_id = mem_strdup(record->job_id);
    run->project = mem_strdup(record->project);
    run->partition = mem_strdup(record->partition);
    run->executable = mem_strdup(record->executable);
    run->script = mem_strdup(record->script);
    run->app = mem_strdup(basename(record->script ? record->script : record->executable));
    run->library = mem_strdup(record->library);
    run->library_version = mem_strdup(record->library_version);
    run->ranks = record->world_size;
    run->flags = part->ambiguous ? RUN_AMBIGUOUS : 0;
    run->thread_required = run->thread_provided = THREAD_UNKNOWN;
    run->omp_threads = run->peak_bytes = -1;
    for (size_t i = 0; i < record->counter_count; i++)
        MEM_APPEND(run->counters, run->counter_count)->event =
            mem_strdup(record->counters[i].event);
    return run;
}

static void add_rank(struct sums *sums, const struct record_rank *rank)
{
    struct run *run = sums->run;
    double late_ns = (double)(rank->started_us - sums->started_us) * 1000;
    sums->span_ns = fmax(sums->span_ns, late_ns + (double)rank_span_ns(rank));
    sums->rank_ns += (double)rank->ns;
    sums->mpi_ns += (double)rank->mpi_ns;
    sums->mpi_ns_per_thread += rank_mpi_ns(rank);
    sums->collective_ns += (double)rank->collective_ns;
    sums->p2p_ns += (double)rank->p2p_ns;
    sums->cpu_ns += rank->cpu_ns < 0 ? NAN : (double)rank->cpu_ns;

    double compute_ns = (double)rank->ns - rank_mpi_ns(rank);
    sums->compute_ns += compute_ns;
    sums->next_compute_ns = fmax(sums->next_compute_ns, fmin(compute_ns, sums->most_compute_ns));
    sums->most_compute_ns = fmax(sums->most_compute_ns, compute_ns);

    run->ranks_recorded++;
    run->mpi_threads = MAX(run->mpi_threads, rank->threads);
    run->omp_threads = MAX(run->omp_threads, rank->omp_threads);
    run->peak_bytes = MAX(run->peak_bytes, rank->peak_bytes);
    run->flags |= rank->paused_ns > 0 ? RUN_PAUSED : 0;
    run->flags |= rank->state == RANK_EXITED ? RUN_EXITED : 0;
    run->flags |= rank->state == RANK_ABORTED ? RUN_ABORTED : 0;
}

/* A node has several parts where a rank could not share its neighbours' record. */
static void add_cores(struct sums *sums, const struct record *record)
{
    struct node *node = map_add(&sums->nodes, record->host, strlen(record->host), NULL);
    if (record->cpu_range_count == 0 && isnan(record->cores))
        return;
    sums->ranks_with_cores += (int64_t)record->rank_count;
    if (record->cpu_range_count == 0) {
        node->unplaced_cores += record->cores;
        return;
    }
    struct ranges own = {0};
    ranges_add(&own, record->cpus, record->cpu_range_count);
    double cpus = (double)ranges_unite(&own);
    node->cores_per_cpu =
        fmax(node->cores_per_cpu, isnan(record->cores) ? 1 : record->cores / cpus);
    ranges_add(&node->cpus, own.at, own.count);
    ranges_unite(&node->cpus);
    free(own.at);
}

/* A sum that lacks a part's share is unknown. */
static void add_bytes(int64_t *sum, int64_t bytes, unsigned *flags)
{
    if (*sum < 0 || bytes < 0)
        *sum = -1;
    else
        add_count(sum, bytes, flags);
}

static double counter_value(const struct record *record, const char *event)
{
    for (size_t i = 0; i < record->counter_count; i++)
        if (strcmp(record->counters[i].event, event) == 0)
            return (double)record->counters[i].value;
    return NAN;
}

static void add_record(struct sums *sums, const struct record *record)
{
    struct run *run = sums->run;
    run->flags |= record->flags;
    run->thread_required = MAX(run->thread_required, record->thread_required);
    run->thread_provided = MAX(run->thread_provided, record->thread_provided);
    for (size_t i = 0; i < record->rank_count; i++)
        add_rank(sums, &record->ranks[i]);
    add_cores(sums, record);
    add_bytes(&run->local_bytes, record->local_bytes, &run->flags);
    add_bytes(&run->remote_bytes, record->remote_bytes, &run->flags);
    for (size_t i = 0; i < run->counter_count; i++)
        run->counters[i].value += counter_value(record, run->counters[i].event);
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static void finish_times(const struct sums *sums, struct run *run)
{
    run->started = (double)sums->started_us / 1e6;
    run->seconds = sums->span_ns / NS_PER_SECOND;
    run->mpi_seconds = sums->mpi_ns / NS_PER_SECOND;
    run->collective_seconds = sums->collective_ns / NS_PER_SECOND;
    run->p2p_seconds = sums->p2p_ns / NS_PER_SECOND;
    run->cpu_seconds = sums->cpu_ns / NS_PER_SECOND;
    run->mpi_fraction = ratio(sums->mpi_ns_per_thread, sums->rank_ns);

    run->load_balance = run->communication_efficiency = run->serial_fraction = NAN;
    if (!run->complete || (run->flags & RUN_PAUSED))
        return;
    double mean_compute_ns = sums->compute_ns / (double)run->ranks;
    run->load_balance = ratio(mean_compute_ns, sums->most_compute_ns);
    run->communication_efficiency = ratio(sums->most_compute_ns, sums->span_ns);
    if (run->ranks > 1)
        run->serial_fraction = ratio(sums->most_compute_ns - sums->next_compute_ns, sums->span_ns);
}

static void finish_cores(struct sums *sums, struct run *run)
{
    double cores = 0;
    for (size_t i = 0; i < sums->nodes.count; i++) {
        struct node *node = map_value_at(&sums->nodes, i);
        cores += (double)ranges_unite(&node->cpus) * node->cores_per_cpu + node->unplaced_cores;
        free(node->cpus.at);
    }
    run->nodes = (int64_t)sums->nodes.count;
    map_free(&sums->nodes);
    /* The other ranks of an ambiguous part are not lost: they count in runs of their own. */
    int64_t ranks = run->flags & RUN_AMBIGUOUS ? run->ranks_recorded : run->ranks;
    run->cores = ratio(cores * (double)ranks, (double)sums->ranks_with_cores);
    run->core_hours = run->cores * run->seconds / SECONDS_PER_HOUR;
}

static void drop_unknown_counters(struct run *run)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->counter_count; i++) {
        if (isnan(run->counters[i].value))
            free(run->counters[i].event);
        else
            run->counters[kept++] = run->counters[i];
    }
    run->counter_count = kept;
}

struct run *merge_parts(struct parts parts, enum merge_depth depth, struct error *err)
{
    const struct record *record = part_record(parts.at[0], err);
    if (!record)
        return NULL;
    struct run *run = new_run(parts.at[0], record);
    run->complete = match_is_complete(parts);
    int64_t started_us = parts_period(parts).started_us;
    struct sums sums = {.run = run, .started_us = started_us, .nodes = MAP_OF(struct node)};
    struct call_sums *calls = call_sums_new();
    struct extra_sums *extras = depth == MERGE_WITH_EXTRAS ? extra_sums_new(parts) : NULL;
    for (size_t i = 0; i < parts.count; i++) {
        if (i > 0 && !(record = part_record(parts.at[i], err)))
            break;
        add_record(&sums, record);
        call_sums_add(calls, record);
        if (extras)
            extra_sums_add(extras, parts.at[i], record);
    }
    finish_times(&sums, run);
    finish_cores(&sums, run);
    drop_unknown_counters(run);
    call_sums_finish(calls, run);
    if (extras)
        extra_sums_finish(extras, run);
    if (record)
        return run;
    run_free(run);
    return NULL;
}
