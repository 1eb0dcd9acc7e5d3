/* Heat diffusion on a periodic plane, with a nonblocking halo exchange on a Cartesian grid.
 * A sine wave keeps its shape and fades at a known rate, which checks the result.
 * usage: stencil [CELLS_PER_SIDE_OF_A_TILE [STEPS]] */
#include <math.h>

#include "example.h"

enum { AXES = 2, SIDES = 2 * AXES, STEPS_PER_REPORT = 100 };
static const double DIFFUSION = 0.2, TOLERANCE = 1e-9;

struct tile {
    MPI_Comm grid;
    MPI_Datatype edge[AXES];
    int tiles[AXES], place[AXES];
    int side, stride; /* cells of a row, without and with the halo */
};

static struct tile tile_create(int side)
{
    struct tile tile = {.side = side, .stride = side + 2};
    int ranks, rank;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, AXES, tile.tiles);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, tile.tiles, (int[AXES]){true, true}, true, &tile.grid);
    MPI_Comm_rank(tile.grid, &rank);
    MPI_Cart_coords(tile.grid, rank, AXES, tile.place);
    MPI_Type_contiguous(side, MPI_DOUBLE, &tile.edge[0]);
    MPI_Type_vector(side, 1, tile.stride, MPI_DOUBLE, &tile.edge[1]);
    for (int axis = 0; axis < AXES; axis++)
        MPI_Type_commit(&tile.edge[axis]);
    return tile;
}

static void tile_free(struct tile *tile)
{
    for (int axis = 0; axis < AXES; axis++)
        MPI_Type_free(&tile->edge[axis]);
    MPI_Comm_free(&tile->grid);
}

static double angle_per_cell(const struct tile *tile, int axis)
{
    return 2 * M_PI / (tile->tiles[axis] * tile->side);
}

static double wave(const struct tile *tile, int row, int column)
{
    return sin(angle_per_cell(tile, 0) * (tile->place[0] * tile->side + row)) *
           sin(angle_per_cell(tile, 1) * (tile->place[1] * tile->side + column));
}

static void exchange_halo(const struct tile *tile, double *heat)
{
    enum { UPWARD, DOWNWARD };
    MPI_Request requests[2 * SIDES], *request = requests;
    MPI_Status statuses[2 * SIDES];
    for (int axis = 0; axis < AXES; axis++) {
        long step = axis == 0 ? tile->stride : 1;
        double *first = heat + tile->stride + 1, *last = first + (tile->side - 1) * step;
        MPI_Datatype edge = tile->edge[axis];
        int below, above;
        MPI_Cart_shift(tile->grid, axis, 1, &below, &above);
        MPI_Irecv(first - step, 1, edge, below, UPWARD, tile->grid, request++);
        MPI_Irecv(last + step, 1, edge, above, DOWNWARD, tile->grid, request++);
        MPI_Isend(last, 1, edge, above, UPWARD, tile->grid, request++);
        MPI_Isend(first, 1, edge, below, DOWNWARD, tile->grid, request++);
    }
    MPI_Waitall(2 * SIDES, requests, statuses);
}

/* Returns the tile's total heat. */
static double diffuse(const struct tile *tile, const double *heat, double *next)
{
    double total = 0;
    for (long row = 1; row <= tile->side; row++)
        for (long i = row * tile->stride + 1; i <= row * tile->stride + tile->side; i++) {
            double around =
                heat[i - 1] + heat[i + 1] + heat[i - tile->stride] + heat[i + tile->stride];
            next[i] = heat[i] + DIFFUSION * (around - SIDES * heat[i]);
            total += next[i];
        }
    return total;
}

static double mean_error(const struct tile *tile, const double *heat, int steps)
{
    double around = 2 * cos(angle_per_cell(tile, 0)) + 2 * cos(angle_per_cell(tile, 1));
    double fading = pow(1 + DIFFUSION * (around - SIDES), steps), error = 0;
    for (int row = 1; row <= tile->side; row++)
        for (int column = 1; column <= tile->side; column++) {
            double exact = fading * wave(tile, row, column);
            error += fabs(heat[(long)row * tile->stride + column] - exact);
        }
    return error / tile->side / tile->side;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct tile tile = tile_create(example_argument(argc, argv, 1, 256));
    int steps = example_argument(argc, argv, 2, 2000);
    double *heat = example_numbers((size_t)tile.stride * tile.stride);
    double *next = example_numbers((size_t)tile.stride * tile.stride);
    for (int row = 1; row <= tile.side; row++)
        for (int column = 1; column <= tile.side; column++)
            heat[(long)row * tile.stride + column] = wave(&tile, row, column);

    double error = 0;
    for (int step = 1; step <= steps; step++) {
        exchange_halo(&tile, heat);
        double total = diffuse(&tile, heat, next), *previous = heat;
        heat = next;
        next = previous;
        if (step % STEPS_PER_REPORT == 0) { /* heat is conserved, and began at a total of zero */
            MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, tile.grid);
            error += fabs(total) / tile.side / tile.side;
        }
    }
    error += mean_error(&tile, heat, steps);
    free(heat);
    free(next);
    tile_free(&tile);
    return example_finish("heat diffusion", error, TOLERANCE);
}
