/* Poisson's equation on a rectangle, solved by conjugate gradients: two tiny reductions and an
 * exchange of rows in each iteration. The right-hand side is made from a known solution.
 * usage: conjugate_gradient [CELLS_PER_SIDE_OF_A_STRIP [SOLVES]] */
#include <math.h>
#include <string.h>

#include "example.h"

enum { NEIGHBOURS = 4, MOST_ITERATIONS = 100000 };
static const double RESIDUAL = 1e-10, TOLERANCE = 1e-6;

/* A rank's rows. A vector has one more row before and after them, for the neighbours' edges. */
struct strip {
    int side, below, above;
    long first, end, length;
};

static double dot(const struct strip *strip, const double *left, const double *right)
{
    double part = 0, sum;
    for (long i = strip->first; i < strip->end; i++)
        part += left[i] * right[i];
    MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static void apply_laplacian(const struct strip *strip, double *in, double *out)
{
    int side = strip->side;
    MPI_Sendrecv(in + strip->end - side, side, MPI_DOUBLE, strip->above, 0, in, side, MPI_DOUBLE,
                 strip->below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(in + strip->first, side, MPI_DOUBLE, strip->below, 0, in + strip->end, side,
                 MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (long row = strip->first; row < strip->end; row += side)
        for (long i = row; i < row + side; i++) {
            double left = i > row ? in[i - 1] : 0, right = i < row + side - 1 ? in[i + 1] : 0;
            out[i] = NEIGHBOURS * in[i] - left - right - in[i - side] - in[i + side];
        }
}

/* `residual` comes as the right-hand side, and `solution` as zero. */
static void solve(const struct strip *strip, double *residual, double *solution)
{
    double *direction = example_numbers(strip->length), *image = example_numbers(strip->length);
    memcpy(direction, residual, strip->length * sizeof *direction);
    double norm = dot(strip, residual, residual);
    for (int iteration = 0; iteration < MOST_ITERATIONS && sqrt(norm) > RESIDUAL; iteration++) {
        apply_laplacian(strip, direction, image);
        double step = norm / dot(strip, direction, image), previous = norm;
        for (long i = strip->first; i < strip->end; i++) {
            solution[i] += step * direction[i];
            residual[i] -= step * image[i];
        }
        norm = dot(strip, residual, residual);
        for (long i = strip->first; i < strip->end; i++)
            direction[i] = residual[i] + norm / previous * direction[i];
    }
    free(direction);
    free(image);
}

static double error_of_one_solve(const struct strip *strip)
{
    double *exact = example_numbers(strip->length), *source = example_numbers(strip->length);
    double *solution = example_numbers(strip->length), error = 0;
    for (long i = strip->first; i < strip->end; i++)
        exact[i] = drand48();
    apply_laplacian(strip, exact, source);
    solve(strip, source, solution);
    for (long i = strip->first; i < strip->end; i++)
        error += fabs(solution[i] - exact[i]) / strip->side / strip->side;
    free(exact);
    free(source);
    free(solution);
    return error;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int side = example_argument(argc, argv, 1, 128), solves = example_argument(argc, argv, 2, 10);
    struct strip strip = {
        .side = side,
        .below = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        .above = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL,
        .first = side,
        .end = (side + 1L) * side,
        .length = (side + 2L) * side,
    };
    srand48(rank);
    double error = 0;
    for (int i = 0; i < solves; i++)
        error += error_of_one_solve(&strip) / solves;
    return example_finish("Poisson's equation", error, TOLERANCE);
}
