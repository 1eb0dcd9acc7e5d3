/* Completes receives with each form of wait and test, with statuses and without. Round k's messages
 * have 2^k bytes, so a wrong histogram row names the form at fault. One rank. */
#include "scenario.h"

enum { RECEIVES = 3, PLACES = 2 * RECEIVES + 1, ROOM = 1 << 18 };

/* Receives, then a null request, then sends. */
static MPI_Request requests[PLACES];
static MPI_Status results[PLACES], *one, *many;
static char out[ROOM], in[RECEIVES][ROOM];
static int bytes;

static void check(int place, const MPI_Status *status)
{
    int arrived;
    if (one == MPI_STATUS_IGNORE || place < 0 || place >= RECEIVES)
        return;
    MPI_Get_count(status, MPI_BYTE, &arrived);
    REQUIRE(arrived == bytes && status->MPI_TAG == place);
}

static void by_wait(void)
{
    for (int place = 0; place < PLACES; place++) {
        MPI_Wait(&requests[place], one);
        check(place, results);
    }
}

static void by_test(void)
{
    for (int place = 0; place < PLACES; place++) {
        for (int done = false; !done;)
            MPI_Test(&requests[place], &done, one);
        check(place, results);
    }
}

static void by_waitall(void)
{
    MPI_Waitall(PLACES, requests, many);
    for (int place = 0; place < PLACES; place++)
        check(place, &results[place]);
}

static void by_testall(void)
{
    for (int done = false; !done;)
        MPI_Testall(PLACES, requests, &done, many);
    for (int place = 0; place < PLACES; place++)
        check(place, &results[place]);
}

static void by_waitany(void)
{
    for (int place = 0; place != MPI_UNDEFINED;) {
        MPI_Waitany(PLACES, requests, &place, one);
        check(place, results);
    }
}

static void by_testany(void)
{
    for (int place = 0, done = false; !done || place != MPI_UNDEFINED;) {
        MPI_Testany(PLACES, requests, &place, &done, one);
        check(place, results);
    }
}

static void by_some(int (*function)(int, MPI_Request *, int *, int *, MPI_Status *))
{
    for (int count = 0, places[PLACES]; count != MPI_UNDEFINED;) {
        function(PLACES, requests, &count, places, many);
        for (int i = 0; i < count; i++)
            check(places[i], &results[i]);
    }
}

static void by_waitsome(void)
{
    by_some(MPI_Waitsome);
}

static void by_testsome(void)
{
    by_some(MPI_Testsome);
}

/* Looking does not complete a request, so its message must not count twice. */
static void by_looking_first(void)
{
    for (int place = 0; place < RECEIVES; place++) {
        for (int done = false; !done;)
            MPI_Request_get_status(requests[place], &done, one);
        check(place, results);
    }
    MPI_Waitall(PLACES, requests, many);
}

static void (*const FORMS[])(void) = {by_wait,     by_test,     by_waitall,
                                      by_testall,  by_waitany,  by_testany,
                                      by_waitsome, by_testsome, by_looking_first};

/* Tests that find nothing must leave the receives to be counted later. */
static void test_in_vain(void)
{
    int done, count, places[RECEIVES];
    MPI_Test(requests, &done, one);
    MPI_Testany(RECEIVES, requests, places, &done, one);
    MPI_Testall(RECEIVES, requests, &done, many);
    MPI_Testsome(RECEIVES, requests, &count, places, many);
    REQUIRE(!done && count == 0);
}

static void rounds(bool persistent)
{
    for (int round = 0; round < 2 * LENGTH(FORMS); round++) {
        bytes = 1 << round;
        one = round % 2 ? results : MPI_STATUS_IGNORE;
        many = round % 2 ? results : MPI_STATUSES_IGNORE;
        for (int i = 0; i < RECEIVES; i++)
            (persistent ? MPI_Recv_init : MPI_Irecv)(in[i], ROOM, MPI_BYTE, 0, i, MPI_COMM_WORLD,
                                                     &requests[i]);
        if (persistent)
            MPI_Startall(RECEIVES, requests);
        test_in_vain();
        requests[RECEIVES] = MPI_REQUEST_NULL;
        for (int i = 0; i < RECEIVES; i++)
            MPI_Isend(out, bytes, MPI_BYTE, 0, i, MPI_COMM_WORLD, &requests[RECEIVES + 1 + i]);
        FORMS[round / 2]();
        MPI_Waitall(PLACES, requests, many); /* all are null or inactive by now */
        for (int i = 0; persistent && i < RECEIVES; i++)
            MPI_Request_free(&requests[i]);
    }
}

static void nonblocking(void)
{
    rounds(false);
}

static void persistent(void)
{
    rounds(true);
}

static bool test_one(bool by_any)
{
    int done, place;
    if (by_any)
        MPI_Testany(1, requests, &place, &done, one);
    else
        MPI_Test(requests, &done, one);
    return done;
}

/* Most of these messages are found by a test that goes untimed. */
static void after_many_tests(void)
{
    enum { ROUNDS = 400, IN_VAIN = 500, CAPACITY = 16 };
    for (int round = 0; round < ROUNDS; round++) {
        bytes = 2 << round % 4;
        one = round % 3 ? results : MPI_STATUS_IGNORE;
        MPI_Irecv(in, CAPACITY, MPI_BYTE, 0, 0, MPI_COMM_WORLD, requests);
        for (int i = 0; i < IN_VAIN; i++)
            REQUIRE(!test_one(round % 5 < 2));
        MPI_Send(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        while (!test_one(round % 5 < 2))
            continue;
        check(0, results);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"nonblocking", nonblocking, MPI_THREAD_SINGLE},
        {"after-many-tests", after_many_tests, MPI_THREAD_SINGLE},
        {"persistent", persistent, MPI_THREAD_SINGLE},
        {"nonblocking-threaded", nonblocking, MPI_THREAD_MULTIPLE},
        {"persistent-threaded", persistent, MPI_THREAD_MULTIPLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
