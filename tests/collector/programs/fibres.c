/* Two user-level threads. One yields within a call, as under an MPI that is built for Argobots, and
 * the other then makes calls of its own. */
#include <ucontext.h>

#include "scenario.h"

enum { FEW = 100, MANY = 1000, STACK_BYTES = 1 << 20 };

static ucontext_t first, second;

static int yield(void *state, MPI_Status *status)
{
    static bool has_yielded;
    (void)state;
    if (!has_yielded) {
        has_yielded = true;
        swapcontext(&second, &first);
    }
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    (void)is_complete;
    return release(state);
}

static void receive_a_few(void)
{
    MPI_Request *requests = calloc(FEW, sizeof(MPI_Request));
    int values[FEW];
    MPI_Grequest_start(yield, release, cancel, NULL, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    for (int i = 1; i < FEW; i++) {
        MPI_Irecv(&values[i], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    }
    MPI_Status *statuses = calloc(FEW, sizeof *statuses);
    MPI_Waitall(FEW, requests, statuses);
    free(statuses);
    free(requests);
}

static void wait_for_nothing(int count)
{
    MPI_Request *requests = calloc((size_t)count, sizeof(MPI_Request));
    MPI_Status *statuses = calloc((size_t)count, sizeof *statuses);
    for (int i = 0; i < count; i++)
        requests[i] = MPI_REQUEST_NULL;
    MPI_Waitall(count, requests, statuses);
    free(statuses);
    free(requests);
}

static void run_until_it_yields(void (*work)(void))
{
    static char stack[STACK_BYTES];
    getcontext(&second);
    second.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    second.uc_link = &first;
    makecontext(&second, work, 0);
    swapcontext(&first, &second);
}

static void two_waits(void)
{
    run_until_it_yields(receive_a_few);
    wait_for_nothing(FEW);
    wait_for_nothing(MANY);
    swapcontext(&first, &second);
}

static bool should_yield, has_yielded_in_op;

static void yielding_op(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    if (should_yield && !has_yielded_in_op) {
        has_yielded_in_op = true;
        swapcontext(&second, &first);
    }
}

static void reduce_twice(void)
{
    MPI_Op op;
    MPI_Op_create(yielding_op, 1, &op);
    for (int round = 0, value = 0; round < 2; round++) {
        should_yield = round == 1;
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, MPI_COMM_WORLD);
    }
    MPI_Op_free(&op);
}

/* The sends have more sizes than the collector remembers. */
static void sends_within_a_reduction(void)
{
    static char buffer[MANY];
    run_until_it_yields(reduce_twice);
    REQUIRE(has_yielded_in_op);
    for (int bytes = 1; bytes <= MANY; bytes++)
        MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    swapcontext(&first, &second);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"two-waits", two_waits, MPI_THREAD_SINGLE},
        {"sends-within-a-reduction", sends_within_a_reduction, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
