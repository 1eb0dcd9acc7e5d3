/* The calls that workload.cpp, workload.f90 and workload.py make too, on two ranks. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, total = 1, out[10] = {0}, in[100];
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    for (int i = 0; i < 5; i++)
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 2, MPI_INT, comm);
    MPI_Bcast(out, 10, MPI_INT, 1, comm);
    MPI_Irecv(in, 100, MPI_INT, 1 - rank, 0, comm, &requests[0]);
    MPI_Isend(out, 3, MPI_INT, 1 - rank, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (rank == 0)
        MPI_Send(out, 7, MPI_INT, 1, 0, comm);
    else
        MPI_Recv(in, 100, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return total != 32;
}
