/* Transposes a matrix that is spread over the ranks by rows, as a parallel FFT does: one
 * MPI_Alltoall of large blocks each time. Each element's value tells where it belongs.
 * usage: transpose [ROWS_PER_RANK [TRANSPOSES]] */
#include <math.h>
#include <string.h>

#include "example.h"

/* A rank's rows, which make one square block for each rank. */
struct band {
    long rows, columns, first_row;
    double *values, *outgoing, *incoming;
};

static double element(const struct band *band, long row, long column)
{
    return (double)(row * band->columns + column);
}

/* Where the block for a column's owner keeps the piece of a row that starts at that column. */
static long block_offset(const struct band *band, long row, long first_column)
{
    return (first_column + row) * band->rows;
}

static void transpose(const struct band *band)
{
    for (long first = 0; first < band->columns; first += band->rows)
        for (long row = 0; row < band->rows; row++)
            for (long column = 0; column < band->rows; column++)
                band->outgoing[block_offset(band, column, first) + row] =
                    band->values[row * band->columns + first + column];
    int block = (int)(band->rows * band->rows);
    MPI_Alltoall(band->outgoing, block, MPI_DOUBLE, band->incoming, block, MPI_DOUBLE,
                 MPI_COMM_WORLD);
    for (long first = 0; first < band->columns; first += band->rows)
        for (long row = 0; row < band->rows; row++)
            memcpy(&band->values[row * band->columns + first],
                   &band->incoming[block_offset(band, row, first)], band->rows * sizeof(double));
}

static double total_error(const struct band *band, bool transposed)
{
    double error = 0;
    for (long row = band->first_row, i = 0; row < band->first_row + band->rows; row++)
        for (long column = 0; column < band->columns; column++, i++) {
            double exact = transposed ? element(band, column, row) : element(band, row, column);
            error += fabs(band->values[i] - exact);
        }
    return error;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long rows = example_argument(argc, argv, 1, 300);
    int transposes = example_argument(argc, argv, 2, 200);
    struct band band = {.rows = rows, .columns = rows * ranks, .first_row = rows * rank};
    band.values = example_numbers(rows * band.columns);
    band.outgoing = example_numbers(rows * band.columns);
    band.incoming = example_numbers(rows * band.columns);
    for (long i = 0; i < rows * band.columns; i++)
        band.values[i] = element(&band, band.first_row + i / band.columns, i % band.columns);

    double error = 0;
    for (int done = 1; done <= transposes; done++) {
        transpose(&band);
        error += total_error(&band, done % 2);
    }
    free(band.values);
    free(band.outgoing);
    free(band.incoming);
    return example_finish("matrix transpose", error, 0);
}
