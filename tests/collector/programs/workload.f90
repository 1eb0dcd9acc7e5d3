! The calls of workload.c, through one of three bindings: -DINCLUDE_FILE, -DMODULE or -DMODULE_F08.
! With -DSTRIDED, the broadcast is of every other element of an array.
program workload
#if defined(MODULE_F08)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: comm
  type(MPI_Request) :: requests(2)
#else
#if defined(MODULE)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: comm, requests(2)
#endif
  integer :: rank, i, error, total(1) = 1
  integer, asynchronous :: outgoing(20) = 0, incoming(100)

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Comm_rank(comm, rank, error)
  do i = 1, 5
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, error)
  end do
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, outgoing, 2, MPI_INTEGER, comm, error)
#if defined(STRIDED)
  call MPI_Bcast(outgoing(1:20:2), 10, MPI_INTEGER, 1, comm, error)
#else
  call MPI_Bcast(outgoing, 10, MPI_INTEGER, 1, comm, error)
#endif
  call MPI_Irecv(incoming, 100, MPI_INTEGER, 1 - rank, 0, comm, requests(1), error)
  call MPI_Isend(outgoing, 3, MPI_INTEGER, 1 - rank, 0, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  if (rank == 0) then
    call MPI_Send(outgoing, 7, MPI_INTEGER, 1, 0, comm, error)
  else
    call MPI_Recv(incoming, 100, MPI_INTEGER, 0, 0, comm, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Comm_free(comm, error)
  call MPI_Finalize(error)
  if (total(1) /= 32) error stop
end program
