"""The calls of workload.c, through mpi4py."""
from array import array

from mpi4py import MPI

total, outgoing, incoming = array("i", [1]), array("i", [0] * 10), array("i", [0] * 100)
comm = MPI.COMM_WORLD.Dup()
for _ in range(5):
    comm.Allreduce(MPI.IN_PLACE, total)
comm.Allgather(MPI.IN_PLACE, [outgoing, 2, MPI.INT])
comm.Bcast(outgoing, root=1)
peer = 1 - comm.rank
MPI.Request.Waitall([comm.Irecv(incoming, peer), comm.Isend([outgoing, 3, MPI.INT], peer)])
if comm.rank == 0:
    comm.Send([outgoing, 7, MPI.INT], peer)
else:
    comm.Recv(incoming, peer)
comm.Free()
assert total[0] == 32
