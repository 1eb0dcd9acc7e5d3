/* The calls that MPI-IO makes inside the library are not the application's.
 * expect: select calls, bytes_sent from calls where function = 'MPI_File_write_at_all' => 2,2048
 * expect: select count(*) from calls where class in ('collective', 'p2p') => 0
 */
#include <mpi.h>

int main(int argc, char **argv)
{
    static char data[1024];
    int rank;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, rank * 1024L, data, 1024, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    return MPI_Finalize();
}
