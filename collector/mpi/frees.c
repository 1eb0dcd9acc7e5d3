/* The calls that free a handle. What is known of it is forgotten first, and also in a nested call,
 * because MPI may hand the same handle out again at once. */
#include "collector/mpi/wrappers.h"

static int count_free(void *handle, ticket way)
{
    int (*next)(void *) = NEXT(way);
    struct thread *self = THREAD_IF_OUTERMOST();
    if (!self)
        return next(handle);
    CALL call = call_start(self, way, MODE_BLOCKING);
    int result = next(handle);
    call_stop(&call);
    return result;
}

static bool awaits_bytes(const struct request *request)
{
    if (request->posted.function == ID_MUTED || request->posted.kind == REQUEST_COUNTED)
        return false;
    return request->posted.kind != REQUEST_PERSISTENT ||
           (request->plan->is_active && request->plan->traffic.awaits);
}

/* MPI is not asked what has arrived, since it would raise an error that the free passes over. */
static void abandon(struct ledger *ledger, word handle)
{
    struct request *request = request_take(handle);
    if (!request)
        return;
    if (awaits_bytes(request))
        ledger->head.abandoned_receives++;
    request_drop(request, handle);
}

int wrap_request_free(MPI_Request *request, ticket way)
{
    struct ledger *ledger = meter.ledger;
    if (request && ledger)
        abandon(ledger, WORD(*request));
    return count_free(request, way);
}

int wrap_type_free(MPI_Datatype *type, ticket way)
{
    if (type)
        type_forget(*type);
    return count_free(type, way);
}

int wrap_comm_free(MPI_Comm *comm, ticket way)
{
    if (comm)
        comm_forget(*comm);
    return count_free(comm, way);
}
