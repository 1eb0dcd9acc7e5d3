#include "collector/mpi/world.h"

struct world world;

/* The group of all ranks: of MPI_COMM_WORLD while there is one, or else of a session. */
static bool has_world_model, has_session_group;
static session_handle group_session;
static MPI_Group session_group;

static bool open_world_model(void)
{
    int is_up = 0; /* a stub in front of a real MPI may have answered MPI_Init */
    has_world_model = mpi.Initialized(&is_up) == MPI_SUCCESS && is_up &&
                      mpi.Comm_rank(mpi.world, &world.rank) == MPI_SUCCESS &&
                      mpi.Comm_size(mpi.world, &world.size) == MPI_SUCCESS;
    return has_world_model;
}

static bool open_session(session_handle session)
{
    int (*group_from_set)(session_handle, const char *, MPI_Group *) =
        mpi.find("PMPI_Group_from_session_pset");
    if (has_session_group)
        return true;
    if (!group_from_set || group_from_set(session, "mpi://WORLD", &session_group) != MPI_SUCCESS)
        return false;
    group_session = session;
    has_session_group = true;
    return mpi.Group_rank(session_group, &world.rank) == MPI_SUCCESS &&
           mpi.Group_size(session_group, &world.size) == MPI_SUCCESS;
}

bool world_open(const session_handle *session)
{
    return (session ? open_session(*session) : open_world_model()) && world.rank >= 0 &&
           world.rank < world.size;
}

void world_close(const session_handle *session)
{
    if (!session) {
        has_world_model = false;
    } else if (has_session_group && *session == group_session) {
        has_session_group = false;
        mpi.Group_free(&session_group);
    }
}

bool world_translate(MPI_Comm comm, bool is_remote, enum direction direction, int count,
                     const int *ranks, int *translated)
{
    MPI_Group everyone = session_group, members;
    bool is_borrowed = !has_world_model;
    if (is_borrowed ? !has_session_group : mpi.Comm_group(mpi.world, &everyone) != MPI_SUCCESS)
        return false;
    int result = (is_remote ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &members);
    if (result == MPI_SUCCESS) {
        result = direction == TO_WORLD
                     ? mpi.Group_translate_ranks(members, count, ranks, everyone, translated)
                     : mpi.Group_translate_ranks(everyone, count, ranks, members, translated);
        mpi.Group_free(&members);
    }
    if (!is_borrowed)
        mpi.Group_free(&everyone);
    return result == MPI_SUCCESS;
}

int world_rank_in(MPI_Comm comm, int member)
{
    int rank = MPI_UNDEFINED;
    return world_translate(comm, false, TO_WORLD, 1, &member, &rank) && rank >= 0 ? rank : -1;
}
