/* The floor: a PMPI library that does the least that timing every call takes, which is two reads of
 * the cycle counter and two additions. */
#include "collector/core/ticks.h"

#include <mpi.h>

static volatile uint64_t calls, ticks;

static inline int counted(int result, uint64_t started)
{
    ticks += ticks_now() - started;
    calls++;
    return result;
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    uint64_t started = ticks_now();
    return counted(PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm), started);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    uint64_t started = ticks_now();
    return counted(PMPI_Iprobe(source, tag, comm, flag, status), started);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    uint64_t started = ticks_now();
    return counted(PMPI_Isend(buf, count, datatype, dest, tag, comm, request), started);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    uint64_t started = ticks_now();
    return counted(PMPI_Irecv(buf, count, datatype, source, tag, comm, request), started);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status array_of_statuses[])
{
    uint64_t started = ticks_now();
    return counted(PMPI_Waitall(count, array_of_requests, array_of_statuses), started);
}
