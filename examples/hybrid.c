/* Bodies under gravity, with MPI and OpenMP: the ranks gather all positions, and threads share
 * the forces. Only the main thread calls MPI, though the program may ask for more, as many do.
 * Momentum is conserved only if every rank saw the same positions, which checks the result.
 * usage: hybrid [BODIES_PER_RANK [STEPS [multiple]]] */
#include <math.h>
#include <string.h>

#include "example.h"

enum { AXES = 3 };
static const double TIME_STEP = 1e-3, SOFTENING = 1e-2, TOLERANCE = 1e-9;

struct cluster {
    long bodies, first, held; /* all bodies, and the range of this rank */
    double *positions;        /* of all bodies */
    double *velocities;       /* of this rank's */
};

static void accelerate(const struct cluster *cluster, long body)
{
    const double *here = &cluster->positions[(cluster->first + body) * AXES];
    double impulse = TIME_STEP / (double)cluster->bodies;
    for (long other = 0; other < cluster->bodies; other++) {
        double offset[AXES], squared = SOFTENING;
        for (int axis = 0; axis < AXES; axis++) {
            offset[axis] = cluster->positions[other * AXES + axis] - here[axis];
            squared += offset[axis] * offset[axis];
        }
        double pull = impulse / (squared * sqrt(squared));
        for (int axis = 0; axis < AXES; axis++)
            cluster->velocities[body * AXES + axis] += pull * offset[axis];
    }
}

static void advance(const struct cluster *cluster)
{
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, cluster->positions, (int)cluster->held * AXES,
                  MPI_DOUBLE, MPI_COMM_WORLD);
#pragma omp parallel for
    for (long body = 0; body < cluster->held; body++)
        accelerate(cluster, body);
    for (long i = 0; i < cluster->held * AXES; i++)
        cluster->positions[cluster->first * AXES + i] += TIME_STEP * cluster->velocities[i];
}

static double total_momentum(const struct cluster *cluster)
{
    double momentum[AXES] = {0};
    for (long i = 0; i < cluster->held * AXES; i++)
        momentum[i % AXES] += cluster->velocities[i];
    MPI_Allreduce(MPI_IN_PLACE, momentum, AXES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return fabs(momentum[0]) + fabs(momentum[1]) + fabs(momentum[2]);
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    bool multiple = argc > 3 && strcmp(argv[3], "multiple") == 0;
    MPI_Init_thread(&argc, &argv, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED)
        example_abort(EXIT_FAILURE, "this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long held = example_argument(argc, argv, 1, 400);
    int steps = example_argument(argc, argv, 2, 200);
    struct cluster cluster = {.bodies = held * ranks, .first = held * rank, .held = held};
    cluster.positions = example_numbers(cluster.bodies * AXES);
    cluster.velocities = example_numbers(held * AXES);
    srand48(rank);
    for (long i = 0; i < held * AXES; i++)
        cluster.positions[cluster.first * AXES + i] = drand48();

    for (int step = 0; step < steps; step++)
        advance(&cluster);
    double error = total_momentum(&cluster);
    free(cluster.positions);
    free(cluster.velocities);
    return example_finish("bodies under gravity", error, TOLERANCE);
}
