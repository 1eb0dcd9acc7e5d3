/* Rarer parts of MPI. */
#include <unistd.h>

#include "scenario.h"

enum { SETTING_LENGTH = 4096 };

/* Rank r sends 10^r bytes to each other rank, by its number in a communicator of reverse order. */
static void all_pairs(void)
{
    static char out[1000], in[1000];
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    int bytes = (int[]){1, 10, 100, 1000}[rank], place = ranks - 1 - rank;
    for (int step = 1; step < ranks; step++) {
        MPI_Request request;
        MPI_Isend(out, bytes, MPI_BYTE, (place + step) % ranks, 0, reversed, &request);
        MPI_Recv(in, sizeof in, MPI_BYTE, (place + ranks - step) % ranks, 0, reversed,
                 MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&reversed);
}

/* The launcher starts the children, so they get the collector only if it is handed on. */
static void spawn(void)
{
    char preload[SETTING_LENGTH], spool[SETTING_LENGTH], program[SETTING_LENGTH] = "";
    MPI_Comm family;
    MPI_Comm_get_parent(&family);
    if (family == MPI_COMM_NULL) {
        snprintf(preload, sizeof preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD"));
        snprintf(spool, sizeof spool, "AP_SPOOL=%s", getenv("AP_SPOOL"));
        REQUIRE(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
        MPI_Comm_spawn("env", (char *[]){preload, spool, program, "spawn", NULL}, ranks,
                       MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family, MPI_ERRCODES_IGNORE);
        MPI_Send(&rank, 1, MPI_INT, rank, 0, family);
    } else {
        MPI_Recv(&(int){0}, 1, MPI_INT, rank, 0, family, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&family);
}

static void tool_interface(void)
{
    int level, variables = 0;
    REQUIRE(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &level) == MPI_SUCCESS);
    REQUIRE(MPI_T_cvar_get_num(&variables) == MPI_SUCCESS && variables > 0);
    REQUIRE(MPI_T_cvar_get_info(0, NULL, &(int){0}, &(int){0}, &(MPI_Datatype){0}, &(MPI_T_enum){0},
                                NULL, &(int){0}, &(int){0}, &(int){0}) == MPI_SUCCESS);
    REQUIRE(MPI_T_finalize() == MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void make_communicators(void)
{
    MPI_Comm made[5];
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_dup(MPI_COMM_WORLD, &made[0]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made[1]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made[2]);
    MPI_Comm_create(MPI_COMM_WORLD, group, &made[3]);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){true}, false, &made[4]);
    for (int i = 0; i < LENGTH(made); i++)
        MPI_Comm_free(&made[i]);
    MPI_Group_free(&group);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"all-pairs", all_pairs, MPI_THREAD_SINGLE},
        {"spawn", spawn, MPI_THREAD_SINGLE},
        {"tool-interface", tool_interface, MPI_THREAD_MULTIPLE},
        {"communicators", make_communicators, MPI_THREAD_FUNNELED},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
