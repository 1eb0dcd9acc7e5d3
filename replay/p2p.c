/* Point-to-point between the first rank and the last, which is on another node if there is one. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "replay/replay.h"
#include "replay/team.h"
#include "tune/gain.h"

enum { DATA_TAG = 2, MOST_BYTES = 4 << 20, SIZES_PER_LINE = 9 };
enum { PROBE_EXCHANGES = 16, PROBE_ATTEMPTS = 2 };
enum { FEWEST_ROUNDS = 12, MOST_ROUNDS = 100, TRIPS_PER_ROUND = 5 };

struct pair {
    MPI_Comm comm;
    bool first;
    char *send, *receive;
    double deadline;
    bool late, wrong;
};

static bool either(const struct pair *pair, bool mine)
{
    double value = mine;
    team_maximum(pair->comm, &value, 1);
    return value > 0;
}

static bool is_late(struct pair *pair)
{
    pair->late = either(pair, clock_elapsed() > pair->deadline);
    return pair->late;
}

/* Whether a send completes while its peer is inside MPI but has posted no receive. Exchanges of
 * other messages, and not a wait for some time, give both sides their chance to progress. */
static bool completes_unreceived(const struct pair *pair, int bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int done = 0;
    if (pair->first)
        MPI_Isend(pair->send, bytes, MPI_BYTE, 1, DATA_TAG, pair->comm, &request);
    for (int i = 0; i < PROBE_EXCHANGES; i++)
        team_synchronise(pair->comm);
    if (pair->first)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    bool completed = either(pair, done);
    if (!pair->first)
        MPI_Recv(pair->receive, bytes, MPI_BYTE, 0, DATA_TAG, pair->comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return completed;
}

static bool is_eager(const struct pair *pair, int bytes)
{
    for (int attempt = 0; attempt < PROBE_ATTEMPTS; attempt++)
        if (completes_unreceived(pair, bytes))
            return true;
    return false;
}

/* 0 if there is none below half of MOST_BYTES, or no time to find it. */
static int find_eager_limit(struct pair *pair)
{
    int eager = 0, rendezvous = MOST_BYTES / 2;
    if (is_eager(pair, rendezvous))
        return 0;
    while (rendezvous - eager > 1 && !is_late(pair)) {
        int middle = (eager + rendezvous) / 2;
        *(is_eager(pair, middle) ? &eager : &rendezvous) = middle;
    }
    return pair->late ? 0 : eager;
}

/* Sizes at equal ratios, so that few of them are powers of two. */
static void add_line(struct p2p_results *p2p, int low, int high)
{
    struct line *line = MEM_APPEND(p2p->lines, p2p->line_count);
    *line = (struct line){.low = low, .high = high};
    for (int i = 0; i < SIZES_PER_LINE; i++) {
        int64_t bytes = llround(low * pow((double)high / low, i / (SIZES_PER_LINE - 1.0)));
        if (i == 0 || bytes > p2p->points[p2p->point_count - 1].bytes)
            MEM_APPEND(p2p->points, p2p->point_count)->bytes = bytes;
    }
}

/* On the first rank, the time of one way. */
static double round_trip(struct pair *pair, int bytes)
{
    if (pair->first)
        memset(pair->send, pair->send[0] + 1, (size_t)bytes);
    team_synchronise(pair->comm);
    double start = MPI_Wtime();
    if (pair->first) {
        MPI_Send(pair->send, bytes, MPI_BYTE, 1, DATA_TAG, pair->comm);
        MPI_Recv(pair->receive, bytes, MPI_BYTE, 1, DATA_TAG, pair->comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(pair->receive, bytes, MPI_BYTE, 0, DATA_TAG, pair->comm, MPI_STATUS_IGNORE);
        MPI_Send(pair->receive, bytes, MPI_BYTE, 0, DATA_TAG, pair->comm);
    }
    double seconds = (MPI_Wtime() - start) / 2;
    pair->wrong |= pair->first && memcmp(pair->send, pair->receive, (size_t)bytes) != 0;
    return seconds;
}

static double run_trips(struct pair *pair, int bytes)
{
    double seconds[TRIPS_PER_ROUND];
    round_trip(pair, bytes); /* warms up */
    for (int i = 0; i < TRIPS_PER_ROUND; i++)
        seconds[i] = round_trip(pair, bytes);
    return median_of(seconds, TRIPS_PER_ROUND);
}

/* Returns how many rounds over all the sizes there was time for. */
static size_t time_sizes(struct pair *pair, struct p2p_results *p2p, double precision)
{
    double(*seconds)[MOST_ROUNDS] = g_malloc0_n(p2p->point_count, sizeof *seconds);
    size_t rounds = 0;
    for (bool loose = true; loose && rounds < MOST_ROUNDS; rounds++) {
        for (size_t i = 0; i < p2p->point_count && !is_late(pair); i++)
            seconds[i][rounds] = run_trips(pair, (int)p2p->points[i].bytes);
        if (pair->late)
            break;
        loose = rounds + 1 < FEWEST_ROUNDS;
        for (size_t i = 0; i < p2p->point_count; i++) {
            struct estimate time = estimate_median(seconds[i], rounds + 1, TIGHTNESS_RISK);
            p2p->points[i].seconds = time.median;
            loose |= time.high - time.low > 2 * precision * time.median;
        }
        loose = either(pair, pair->first && loose);
    }
    free(seconds);
    return rounds;
}

static void fit_lines(struct p2p_results *p2p)
{
    size_t first = 0;
    for (size_t i = 0; i < p2p->line_count; i++) {
        size_t end = first;
        while (end < p2p->point_count && p2p->points[end].bytes <= p2p->lines[i].high)
            end++;
        p2p->lines[i] = line_fit(p2p->points + first, end - first);
        first = end;
    }
}

static void measure_pair(struct pair *pair, struct p2p_results *p2p, double precision)
{
    p2p->same_node = team_nodes(pair->comm) == 1;
    int limit = find_eager_limit(pair);
    p2p->eager_limit = limit;
    if (limit > 1)
        add_line(p2p, 1, limit);
    add_line(p2p, limit + 1, MOST_BYTES);
    if (time_sizes(pair, p2p, precision) < FEWEST_ROUNDS)
        p2p->line_count = p2p->point_count = 0;
    fit_lines(p2p);
}

int p2p_measure(struct replay *replay, double deadline, struct error *err)
{
    int last = (int)replay->results.ranks - 1;
    bool member = last > 0 && (replay->rank == 0 || replay->rank == last);
    struct pair pair = {.first = replay->rank == 0, .deadline = deadline};
    MPI_Comm_split(MPI_COMM_WORLD, member ? 0 : MPI_UNDEFINED, replay->rank, &pair.comm);
    if (member) {
        pair.send = g_malloc0(MOST_BYTES);
        pair.receive = g_malloc0(MOST_BYTES);
        measure_pair(&pair, &replay->results.p2p, replay->options.precision);
        free(pair.send);
        free(pair.receive);
        MPI_Comm_free(&pair.comm);
    }
    if (team_any(MPI_COMM_WORLD, pair.wrong))
        return error_set(err, "a point-to-point message came back changed: the library or the "
                              "network is broken");
    return 0;
}
