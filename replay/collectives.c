/* Times the collectives. A pass visits each point that is not yet settled; a visit has new
 * communicators and a few rounds; a round moves the buffers, and gives each contender one batch of
 * calls, in a shuffled order. So neither a slow moment nor a lucky address favours one of them. */
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/map.h"
#include "base/memory.h"
#include "replay/payload.h"
#include "replay/replay.h"
#include "replay/team.h"
#include "tune/gain.h"

enum { ROUNDS_PER_VISIT = 12, FEWEST_PASSES = 3, MOST_PASSES = 20, MOST_CALLS = 31 };
enum { CELLS_PER_GROUP = 8 };
static const double BATCH_SECONDS = 5e-3, SHORTEST_SECONDS = 1e-9, PROGRESS_SECONDS = 2;

struct visit {
    const struct replay *replay;
    double deadline, turn_ends; /* after its turn, a visit starts no round but the first */
    struct call call;
    MPI_Comm comm;
    struct payload payload;
    struct contender contenders[MOST_CONTENDERS];
    MPI_Comm comms[MOST_CONTENDERS];
    bool wrong[MOST_CONTENDERS];
    size_t count;
    bool late, turn_over;
};

/* Returns the median over the calls of the slowest rank's time. */
static double run_batch(struct visit *visit, size_t contender, int calls)
{
    enum { WRONG, LATE, TURN_OVER, WARM_UP, FIRST_TIMED };
    double shared[FIRST_TIMED + MOST_CALLS] = {0};
    const struct library *library = visit->replay->library;
    library_choose(library, visit->payload.collective, &visit->contenders[contender]);
    for (int i = WARM_UP; i < FIRST_TIMED + calls; i++) {
        payload_fill(&visit->payload);
        /* The first evens out the ranks, so that all leave the second together. */
        team_synchronise(visit->comm);
        team_synchronise(visit->comm);
        double start = MPI_Wtime();
        payload_call(&visit->payload, visit->comms[contender]);
        shared[i] = fmax(MPI_Wtime() - start, SHORTEST_SECONDS);
        /* A rank that checks early must not hold up one that still needs its progress. */
        team_synchronise(visit->comm);
        shared[WRONG] += !payload_is_right(&visit->payload);
    }
    library_release(library, visit->payload.collective);
    shared[LATE] = clock_elapsed() > visit->deadline;
    shared[TURN_OVER] = clock_elapsed() > visit->turn_ends;
    team_maximum(visit->comm, shared, FIRST_TIMED + calls);
    visit->wrong[contender] |= shared[WRONG] > 0;
    visit->late |= shared[LATE] > 0;
    visit->turn_over = shared[TURN_OVER] > 0;
    return median_of(shared + FIRST_TIMED, (size_t)calls);
}

/* Warms every contender up, and returns how many calls of the slowest fit in a batch. */
static int warm_up(struct visit *visit)
{
    double slowest = 0;
    for (size_t i = 0; i < visit->count && !visit->late; i++) {
        double start = clock_elapsed();
        run_batch(visit, i, 1);
        slowest = fmax(slowest, clock_elapsed() - start);
    }
    team_maximum(visit->comm, &slowest, 1);
    return (int)fmax(1, fmin(MOST_CALLS, BATCH_SECONDS / slowest));
}

/* The same on every rank. */
static void shuffle(size_t *order, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = hash_bytes(&i, sizeof i, seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void record_round(const struct visit *visit, struct point *point, const double *seconds,
                         int calls)
{
    for (size_t i = 0; i < visit->count; i++) {
        if (i == point->timing_count)
            *MEM_APPEND(point->timings, point->timing_count) =
                (struct timing){.algorithm = g_strdup(visit->contenders[i].name),
                                .allowance = library_allowance(&visit->contenders[i])};
        struct timing *timing = &point->timings[i];
        *MEM_APPEND(timing->seconds, timing->round_count) = seconds[i];
        point->calls += calls;
    }
}

static void run_rounds(struct visit *visit, struct point *point, int pass)
{
    int calls = warm_up(visit);
    for (int round = 0; round < ROUNDS_PER_VISIT && !visit->late; round++) {
        size_t order[MOST_CONTENDERS] = {0}, done = 0;
        double seconds[MOST_CONTENDERS] = {0};
        uint64_t seed = (uint64_t)pass * ROUNDS_PER_VISIT + (uint64_t)round;
        shuffle(order, visit->count, seed);
        payload_move(&visit->payload, seed);
        for (; done < visit->count && !visit->late; done++)
            seconds[order[done]] = run_batch(visit, order[done], calls);
        if (done == visit->count && visit->replay->rank == 0)
            record_round(visit, point, seconds, calls);
        if (visit->turn_over)
            break;
    }
    for (size_t i = 0; i < point->timing_count; i++)
        point->timings[i].wrong |= visit->wrong[i];
}

static bool fits_trial(const struct contender *contender, struct call call,
                       const struct trial *trial)
{
    const struct algorithm *algorithm =
        algorithm_find(library_facts.name, call.collective->id, contender->name);
    for (size_t i = 0; algorithm && i < trial->point_count; i++) {
        call.bytes = trial->points[i].bytes;
        if (!algorithm_fits(algorithm, &call))
            return false;
    }
    return true;
}

static void enter_contenders(struct visit *visit, const struct trial *trial)
{
    const struct library *library = visit->replay->library;
    struct contender offered[MOST_CONTENDERS];
    size_t count = library_contenders(library, &visit->call, offered);
    for (size_t i = 0; i < count; i++) {
        if (!fits_trial(&offered[i], visit->call, trial))
            continue;
        visit->contenders[visit->count] = offered[i];
        visit->comms[visit->count] = visit->comm;
        if (library_facts.per_communicator) {
            library_choose(library, visit->call.collective->id, &offered[i]);
            MPI_Comm_dup(visit->comm, &visit->comms[visit->count]);
            library_release(library, visit->call.collective->id);
        }
        visit->count++;
    }
}

static void run_visit(struct visit *visit, const struct trial *trial, struct point *point, int pass)
{
    enter_contenders(visit, trial);
    visit->payload = payload_new(&visit->call, visit->replay->rank);
    if (visit->count)
        run_rounds(visit, point, pass);
    payload_free(&visit->payload);
    for (size_t i = 0; library_facts.per_communicator && i < visit->count; i++)
        MPI_Comm_free(&visit->comms[i]);
}

/* A contender that is surely slower than the default needs no narrow interval. Stopping never
 * depends on how good a gain looks. */
static bool is_tight(const struct point *point, double precision)
{
    for (size_t i = 1; i < point->timing_count; i++) {
        struct estimate gain = gain_at(point, i, TIGHTNESS_RISK);
        if (gain.high - gain.low > 2 * precision && gain.high > -precision)
            return false;
    }
    return point->timing_count > 0;
}

struct sweep {
    struct replay *replay;
    double deadline, next_progress;
    int pass;
    size_t points, visited, settled;
    bool late;
};

static void show_progress(struct sweep *sweep)
{
    double now = clock_elapsed();
    if (sweep->replay->rank != 0 || now < sweep->next_progress)
        return;
    sweep->next_progress = now + PROGRESS_SECONDS;
    notice("measuring collectives: %zu of %zu points settled, at most %s left", sweep->settled,
           sweep->points, format_seconds(ceil(fmax(0, sweep->deadline - now))).text);
}

/* A first visit has an even share of the time left, so that a slow point cannot leave all cells
 * unmeasured. */
static double take_turn(struct sweep *sweep)
{
    if (sweep->pass > 0)
        return sweep->deadline;
    double now = clock_elapsed();
    return now + (sweep->deadline - now) / (double)(sweep->points - sweep->visited++);
}

static void visit_point(struct sweep *sweep, struct result_cell *cell, struct trial *trial,
                        struct point *point)
{
    show_progress(sweep);
    struct visit visit = {.replay = sweep->replay,
                          .deadline = sweep->deadline,
                          .turn_ends = take_turn(sweep),
                          .comm = team_first((int)trial->ranks)};
    if (visit.comm != MPI_COMM_NULL) {
        trial->nodes = trial->nodes ? trial->nodes : team_nodes(visit.comm);
        visit.call = (struct call){collective_find(cell->key.function), trial->ranks, trial->nodes,
                                   point->bytes};
        run_visit(&visit, trial, point, sweep->pass);
        if (!visit.count && !cell->skipped)
            cell->skipped = g_strdup("its default cannot be run beside the tuning file");
        MPI_Comm_free(&visit.comm);
    }
    bool enough = sweep->pass + 1 >= FEWEST_PASSES;
    point->tight =
        team_any(MPI_COMM_WORLD, enough && is_tight(point, sweep->replay->options.precision));
    sweep->settled += point->tight;
    sweep->late = team_any(MPI_COMM_WORLD, visit.late || clock_elapsed() > sweep->deadline);
}

static void visit_cell(struct sweep *sweep, struct result_cell *cell)
{
    for (struct trial *trial = cell->trials; trial < cell->trials + cell->trial_count; trial++)
        for (size_t i = 0; i < trial->point_count && !sweep->late; i++)
            if (!trial->points[i].tight)
                visit_point(sweep, cell, trial, &trial->points[i]);
}

static void run_passes(struct sweep *sweep, size_t first_cell, size_t end_cell, int first_pass,
                       int end_pass)
{
    for (sweep->pass = first_pass; sweep->pass < end_pass; sweep->pass++)
        for (size_t i = first_cell; i < end_cell; i++)
            visit_cell(sweep, &sweep->replay->results.cells[i]);
}

/* The cells get their first passes group by group, so that if time runs out, the most costly have
 * enough rounds to show a gain. */
void collectives_measure(struct replay *replay, double deadline)
{
    struct results *results = &replay->results;
    struct sweep sweep = {.replay = replay, .deadline = deadline};
    for (size_t i = 0; i < results->cell_count; i++)
        for (size_t j = 0; j < results->cells[i].trial_count; j++)
            sweep.points += results->cells[i].trials[j].point_count;
    for (size_t first = 0; first < results->cell_count; first += CELLS_PER_GROUP)
        run_passes(&sweep, first, MIN(first + CELLS_PER_GROUP, results->cell_count), 0,
                   FEWEST_PASSES);
    run_passes(&sweep, 0, results->cell_count, FEWEST_PASSES, MOST_PASSES);
}
