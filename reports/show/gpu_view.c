#include "reports/show/gpu_view.h"

#include "base/format.h"
#include "base/memory.h"

static int by_bytes(const void *left, const void *right)
{
    const struct run_nccl *a = left, *b = right;
    int64_t first = MAX(a->bytes_sent, a->bytes_received);
    int64_t second = MAX(b->bytes_sent, b->bytes_received);
    return first != second ? (first < second) - (first > second)
                           : (int)a->function - (int)b->function;
}

/* Returns how many functions were called. */
static size_t list_totals(const struct run *run, struct run_nccl totals[NCCL_FUNCTIONS])
{
    size_t count = 0;
    for (enum nccl_function function = 0; function < NCCL_FUNCTIONS; function++) {
        totals[count] = nccl_total(run, function);
        count += totals[count].calls > 0;
    }
    qsort(totals, count, sizeof *totals, by_bytes);
    return count;
}

/* The algorithm and protocol of the most bytes, for the caller to free; NULL if those are unknown.
 */
static char *main_choice(const struct run *run, enum nccl_function function)
{
    double bytes[G_N_ELEMENTS(nccl_algorithms)][G_N_ELEMENTS(nccl_protocols)] = {{0}}, most = 0;
    const struct run_nccl *chosen = NULL;
    for (size_t i = 0; i < run->nccl_count; i++) {
        const struct run_nccl *cell = &run->nccl[i];
        if (cell->function != function)
            continue;
        double *sum = &bytes[cell->algorithm + 1][cell->protocol + 1];
        *sum += (double)cell->bytes_sent + (double)cell->bytes_received;
        if (*sum > most) {
            most = *sum;
            chosen = cell;
        }
    }
    if (!chosen || chosen->algorithm < 0)
        return NULL;
    return g_strjoin(" ", nccl_algorithms[chosen->algorithm],
                     nccl_name_in(nccl_protocols, chosen->protocol), NULL);
}

void gpu_view_functions(struct table *table, const struct run *run, size_t most_rows)
{
    table_add_column(table, "NCCL (all ranks)", UNIT_PLAIN);
    table_add_column(table, "calls", UNIT_COUNT);
    table_add_column(table, "sent", UNIT_BYTES);
    table_add_column(table, "received", UNIT_BYTES);
    table_add_column(table, "on GPU, each", UNIT_SECONDS);
    table_add_column(table, "mostly by", UNIT_PLAIN);
    struct run_nccl totals[NCCL_FUNCTIONS];
    size_t count = list_totals(run, totals);
    for (const struct run_nccl *total = totals; total < totals + MIN(count, most_rows); total++) {
        g_autofree char *choice = main_choice(run, total->function);
        table_add_text(table, nccl_functions[total->function]);
        table_add_integer(table, total->calls);
        table_add_real(table, total->bytes_sent > 0 ? (double)total->bytes_sent : NAN);
        table_add_real(table, total->bytes_received > 0 ? (double)total->bytes_received : NAN);
        table_add_real(table,
                       total->timed_calls ? total->gpu_seconds / (double)total->timed_calls : NAN);
        table_add_text(table, choice);
    }
}

void gpu_view_add_histograms(const struct run *run, struct histogram **histograms, size_t *count)
{
    struct run_nccl totals[NCCL_FUNCTIONS];
    size_t of_mpi = *count;
    for (size_t i = 0, listed = list_totals(run, totals); i < listed; i++) {
        if (totals[i].function == NCCL_RECV)
            continue;
        struct histogram *histogram = MEM_APPEND(*histograms, *count);
        histogram->name = nccl_functions[totals[i].function];
        for (unsigned bin = 0; bin < BIN_COUNT; bin++)
            histogram->seconds[bin] = NAN;
        for (size_t k = 0; k < run->nccl_count; k++)
            if (run->nccl[k].function == totals[i].function)
                histogram->messages[run->nccl[k].bin] += (double)run->nccl[k].calls;
    }
    if (of_mpi > 1 && *count > of_mpi) {
        struct histogram largest = (*histograms)[of_mpi];
        memmove(*histograms + 2, *histograms + 1, (of_mpi - 1) * sizeof largest);
        (*histograms)[1] = largest;
    }
}

void gpu_view_describe(GString *out, const struct run *run)
{
    if (!run->gpu_runtime)
        return;
    g_string_append_printf(out, "the runtime %s was loaded", run->gpu_runtime);
    if (run->gpu_aware >= 0)
        g_string_append_printf(out, "; GPU-aware MPI was %s", run->gpu_aware ? "on" : "off");
    double bytes = (double)run->device_bytes + (double)run->host_bytes;
    if (run->device_bytes >= 0 && run->host_bytes >= 0 && bytes > 0)
        g_string_append_printf(out, "; %s of MPI's bytes started in device memory, by a sample",
                               format_percent((double)run->device_bytes / bytes).text);
    if (!(run->flags & RUN_NCCL_ONLY))
        g_string_append(out, "; time on the GPU counts as compute");
}
