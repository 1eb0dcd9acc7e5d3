#include "reports/advice/track.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"
#include "reports/advice/judges.h"

/* A run on far fewer ranks, or a far shorter one, was a trial and says little of this problem. */
enum { LARGEST_STEP_DOWN = 8, LARGEST_SHORTENING = 20 };
/* A run with less of the usual memory solves a smaller problem, where more MPI is natural. */
static const double same_problem_memory = 0.8;

struct shape {
    int64_t ranks, nodes, omp_threads;
    uint64_t partition; /* its hash */
};

struct track_size {
    struct shape shape;
    double runs;
    double seconds, mpi_fraction, efficiency, peak_bytes; /* sums */
    double highest_mpi_fraction;
};

static struct shape shape_of(const struct run *run)
{
    const char *partition = run->partition ? run->partition : "";
    return (struct shape){run->ranks, run->nodes, run->omp_threads,
                          hash_bytes(partition, strlen(partition), 0)};
}

static struct track_size *find_size(const struct track *track, const struct shape *shape)
{
    for (size_t i = 0; track && i < track->size_count; i++)
        if (memcmp(&track->sizes[i].shape, shape, sizeof *shape) == 0)
            return &track->sizes[i];
    return NULL;
}

/* The input is not recorded, so a longer run alone proves nothing. Nor does a larger share of MPI,
 * which faster computing brings too. It takes both. */
static bool is_regression(const struct track_size *usual, const struct run *run,
                          const struct advice_limits *limits)
{
    return usual && usual->runs >= fmax(limits->regression_runs, 1) &&
           run->mpi_fraction > usual->highest_mpi_fraction + limits->regression_share &&
           run->seconds > limits->regression_slowdown * usual->seconds / usual->runs &&
           fmax((double)run->peak_bytes, 0) >=
               same_problem_memory * usual->peak_bytes / usual->runs;
}

void track_add(struct track *track, const struct run *run, const struct advice_limits *limits)
{
    if (advice_withheld(run, limits))
        return;
    struct shape shape = shape_of(run);
    struct track_size *size = find_size(track, &shape);
    /* A regression must not become the usual, or only its first run would be found. */
    if (is_regression(size, run, limits))
        return;
    if (!size) {
        size = MEM_APPEND(track->sizes, track->size_count);
        size->shape = shape;
    }
    size->runs++;
    size->seconds += run->seconds;
    size->mpi_fraction += run->mpi_fraction;
    size->efficiency += run->communication_efficiency;
    size->peak_bytes += fmax((double)run->peak_bytes, 0);
    size->highest_mpi_fraction = fmax(size->highest_mpi_fraction, run->mpi_fraction);
}

static bool same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

void track_add_earlier(struct track *track, struct run *const *runs, size_t count,
                       const struct run *run, const struct advice_limits *limits)
{
    for (size_t i = 0; i < count; i++) {
        const struct run *other = runs[i];
        if (other->started < run->started && other->started >= run->started - limits->history &&
            same_text(other->user, run->user) && same_text(other->cluster, run->cluster) &&
            same_text(other->executable, run->executable) && same_text(other->script, run->script))
            track_add(track, other, limits);
    }
}

void track_free(struct track *track)
{
    free(track->sizes);
    *track = (struct track){0};
}

bool judge_regression(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    struct shape shape = shape_of(run);
    const struct track_size *usual = find_size(subject->track, &shape);
    if (!is_regression(usual, run, subject->limits))
        return false;
    double usual_fraction = usual->mpi_fraction / usual->runs;
    finding->share = 1 - (1 - run->mpi_fraction) / (1 - usual_fraction);
    finding_cite(finding, format_seconds, run->seconds);
    finding_cite(finding, format_percent, run->mpi_fraction);
    finding_cite(finding, format_count, usual->runs);
    finding_cite(finding, format_seconds, usual->seconds / usual->runs);
    finding_cite(finding, format_percent, usual_fraction);
    return true;
}

static double efficiency_of(const struct track_size *size)
{
    return size->efficiency / size->runs;
}

/* One rank does not communicate, so its efficiency is no evidence. */
static bool is_smaller_twin(const struct track_size *size, const struct shape *shape,
                            double seconds)
{
    return size->shape.ranks > 1 && size->shape.ranks < shape->ranks &&
           size->shape.ranks * LARGEST_STEP_DOWN >= shape->ranks &&
           size->shape.partition == shape->partition &&
           size->seconds / size->runs * LARGEST_SHORTENING >= seconds;
}

/* The most ranks that are efficient enough; failing that, the most efficient. */
static bool is_better_choice(const struct track_size *size, const struct track_size *best,
                             double enough)
{
    if (efficiency_of(size) >= enough && efficiency_of(best) >= enough)
        return size->shape.ranks > best->shape.ranks;
    return efficiency_of(size) > efficiency_of(best);
}

bool judge_scaling(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    const struct advice_limits *limits = subject->limits;
    if (!subject->track || !(run->communication_efficiency < limits->efficiency))
        return false;
    struct shape shape = shape_of(run);
    const struct track_size *best = NULL;
    for (size_t i = 0; i < subject->track->size_count; i++) {
        const struct track_size *size = &subject->track->sizes[i];
        if (is_smaller_twin(size, &shape, run->seconds) &&
            efficiency_of(size) >= run->communication_efficiency + limits->efficiency_gain &&
            (!best || is_better_choice(size, best, limits->efficiency)))
            best = size;
    }
    if (!best)
        return false;
    finding->share = 1 - run->communication_efficiency / efficiency_of(best);
    finding_cite(finding, format_ratio, run->communication_efficiency);
    finding_cite(finding, format_count, (double)run->ranks);
    finding_cite(finding, format_ratio, efficiency_of(best));
    finding_cite(finding, format_count, (double)best->shape.ranks);
    return true;
}
