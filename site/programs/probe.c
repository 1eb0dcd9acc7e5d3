/* The MPI program that `mpicensus doctor` follows from the launcher to the database. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int one = 1;
    int sum = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum != ranks;
}
