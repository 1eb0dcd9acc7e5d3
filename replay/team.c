#include "replay/team.h"

#include <time.h>

#include "base/clock.h"

enum { SYNCHRONISE_TAG = 1 };
static const double SPIN_SECONDS = 200e-6;
static const struct timespec NAP = {.tv_nsec = 500000};

int team_rank(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int team_size(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

MPI_Comm team_first(int ranks)
{
    MPI_Comm comm;
    int rank = team_rank(MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    return comm;
}

static void wait_asleep(MPI_Request *request)
{
    double spin_until = clock_elapsed() + SPIN_SECONDS;
    int done = 0;
    while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        if (clock_elapsed() > spin_until)
            nanosleep(&NAP, NULL);
}

static int combine(MPI_Comm comm, int mine, MPI_Op op)
{
    int all;
    MPI_Request request;
    MPI_Iallreduce(&mine, &all, 1, MPI_INT, op, comm, &request);
    wait_asleep(&request);
    return all;
}

int team_nodes(MPI_Comm comm)
{
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int nodes = combine(comm, team_rank(node) == 0, MPI_SUM);
    MPI_Comm_free(&node);
    return nodes;
}

void team_synchronise(MPI_Comm comm)
{
    int rank = team_rank(comm), size = team_size(comm);
    for (int distance = 1; distance < size; distance *= 2)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + distance) % size, SYNCHRONISE_TAG, NULL, 0,
                     MPI_BYTE, (rank - distance + size) % size, SYNCHRONISE_TAG, comm,
                     MPI_STATUS_IGNORE);
}

void team_maximum(MPI_Comm comm, double *values, int count)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

bool team_any(MPI_Comm comm, bool mine)
{
    return combine(comm, mine, MPI_MAX);
}

int team_agree(int result, struct error *err)
{
    int size = team_size(MPI_COMM_WORLD);
    int first = combine(MPI_COMM_WORLD, result < 0 ? team_rank(MPI_COMM_WORLD) : size, MPI_MIN);
    if (first == size)
        return 0;
    MPI_Request request;
    MPI_Ibcast(err, sizeof *err, MPI_BYTE, first, MPI_COMM_WORLD, &request);
    wait_asleep(&request);
    return -1;
}
