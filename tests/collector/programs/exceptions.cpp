// An error handler throws through MPI, three times, and ten barriers follow each.
#include <mpi.h>

#include <iostream>
#include <stdexcept>

static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("caught");
}

static void barriers_from_a_deeper_frame()
{
    volatile char padding[4096] = {};
    for (int i = 0; i < 10 + padding[0]; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main()
{
    const int no_such_rank = 1000;
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int round = 0; round < 3; round++) {
        try {
            MPI_Send(&round, 1, MPI_INT, no_such_rank, 0, MPI_COMM_WORLD);
        } catch (const std::runtime_error &error) {
            std::cout << error.what() << '\n';
        }
        barriers_from_a_deeper_frame();
    }
    return MPI_Finalize();
}
