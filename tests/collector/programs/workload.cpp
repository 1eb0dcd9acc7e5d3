// The calls of workload.c, through the C++ bindings where the MPI still has them.
#include <mpi.h>

#if defined(MPI_ABI_VERSION) || defined(MPICH_SKIP_MPICXX) || OMPI_MAJOR_VERSION >= 5
#include "workload.c"
#else
int main(int argc, char **argv)
{
    int total = 1, out[10] = {}, in[100];
    MPI::Init(argc, argv);
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    int rank = comm.Get_rank();
    for (int i = 0; i < 5; i++)
        comm.Allreduce(MPI::IN_PLACE, &total, 1, MPI::INT, MPI::SUM);
    comm.Allgather(MPI::IN_PLACE, 0, MPI::DATATYPE_NULL, out, 2, MPI::INT);
    comm.Bcast(out, 10, MPI::INT, 1);
    MPI::Request requests[] = {comm.Irecv(in, 100, MPI::INT, 1 - rank, 0),
                               comm.Isend(out, 3, MPI::INT, 1 - rank, 0)};
    MPI::Request::Waitall(2, requests);
    if (rank == 0)
        comm.Send(out, 7, MPI::INT, 1, 0);
    else
        comm.Recv(in, 100, MPI::INT, 0, 0);
    comm.Free();
    MPI::Finalize();
    return total != 32;
}
#endif
