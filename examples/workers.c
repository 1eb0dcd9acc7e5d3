/* Counts primes by trial division. A master hands out ranges, and spends its time waiting for the
 * workers' answers. A sieve checks the total.
 * usage: workers [LIMIT [NUMBERS_PER_TASK]]     on two ranks or more */
#include "example.h"

enum { TAG_TASK, TAG_STOP, TAG_ANSWER };
enum { FROM, BELOW, TASK_LENGTH };

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static int count_by_sieve(int limit)
{
    bool *composite = calloc(limit, sizeof *composite);
    if (!composite)
        example_abort(EXIT_FAILURE, "out of memory: choose a smaller limit");
    int primes = 0;
    for (long number = 2; number < limit; number++) {
        if (composite[number])
            continue;
        primes++;
        for (long multiple = number * number; multiple < limit; multiple += number)
            composite[multiple] = true;
    }
    free(composite);
    return primes;
}

/* An answer also asks for the next task, so a worker starts with an empty one. */
static void work(void)
{
    for (int primes = 0;;) {
        int task[TASK_LENGTH];
        MPI_Status status;
        MPI_Send(&primes, 1, MPI_INT, EXAMPLE_ROOT, TAG_ANSWER, MPI_COMM_WORLD);
        MPI_Recv(task, TASK_LENGTH, MPI_INT, EXAMPLE_ROOT, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == TAG_STOP)
            return;
        primes = 0;
        for (int number = task[FROM]; number < task[BELOW]; number++)
            primes += is_prime(number);
    }
}

static int hand_out(int limit, int numbers_per_task, int workers)
{
    int total = 0;
    for (int next = 0; workers > 0;) {
        int primes;
        MPI_Status status;
        MPI_Recv(&primes, 1, MPI_INT, MPI_ANY_SOURCE, TAG_ANSWER, MPI_COMM_WORLD, &status);
        total += primes;
        if (next == limit) {
            MPI_Send(NULL, 0, MPI_INT, status.MPI_SOURCE, TAG_STOP, MPI_COMM_WORLD);
            workers--;
            continue;
        }
        int below = limit - next > numbers_per_task ? next + numbers_per_task : limit;
        int task[TASK_LENGTH] = {[FROM] = next, [BELOW] = below};
        MPI_Send(task, TASK_LENGTH, MPI_INT, status.MPI_SOURCE, TAG_TASK, MPI_COMM_WORLD);
        next = below;
    }
    return total;
}

int main(int argc, char **argv)
{
    int rank, ranks, error = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int limit = example_argument(argc, argv, 1, 2000000);
    int numbers_per_task = example_argument(argc, argv, 2, 1000);
    if (ranks < 2)
        example_abort(EXAMPLE_USAGE, "the master needs a worker: start two ranks or more");
    if (rank == EXAMPLE_ROOT)
        error = abs(hand_out(limit, numbers_per_task, ranks - 1) - count_by_sieve(limit));
    else
        work();
    return example_finish("prime count", error, 0);
}
