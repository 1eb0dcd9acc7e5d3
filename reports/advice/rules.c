/* The advice: a row for each rule. Those about late ranks come first, since they silence others.
 *
 * The evidence says only what was measured. The step is one thing to try, and names the condition
 * under which it helps where the numbers cannot show that. */
#include "reports/advice/judges.h"

const struct rule rules[RULE_COUNT] = {
    {"serial", judge_serial, "Load imbalance in a serial section",
     "One rank computed {1} longer than any other, {2} of the run, while the rest waited in MPI. "
     "The load balance was {3}, through no fault of MPI's.",
     "Find what that rank does alone, often reading input or writing output, and share it out.",
     RULE_LATE_RANKS, .needs_source = true},

    {"imbalance", judge_imbalance, "Load imbalance",
     "The busiest rank computed for {1} of the run, but the average rank for only {2} (load "
     "balance {3}). Ranks with less to do wait in MPI.",
     "Divide the work more evenly, or turn on the program's load balancing if it has any.",
     RULE_LATE_RANKS, .needs_source = false},

    {"scaling", judge_scaling, "Run beyond its scaling",
     "Communication efficiency (1 is best) was {1} on {2} ranks, against {3} in your earlier runs "
     "on {4} ranks.",
     "If the problem fits, try it on {4} ranks: it should take longer but cost fewer core-hours.",
     RULE_BLAMES_MPI, .needs_source = false},

    {"barriers", judge_barriers, "Time in barriers",
     "MPI_Barrier took {1} of the run, in {2} per rank.",
     "Remove the barriers that only serve timers or tidy output: sends, receives and collectives "
     "need none around them.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"tiny-allreduce", judge_tiny_allreduce, "Many tiny Allreduce calls",
     "MPI_Allreduce of at most {4} took {1} of the run, in {2} per rank at {3} each.",
     "Reduce several values in one call, as an array: a few more bytes cost next to nothing.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"large-allreduce", judge_large_allreduce, "Large Allreduce calls",
     "MPI_Allreduce of at least {4} took {1} of the run, in {2} per rank at {3} each.",
     "If each rank needs only its own part of the result, use MPI_Reduce_scatter, which moves "
     "about half the data.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"small-sends", judge_small_sends, "Many small sends",
     "Each rank sent {1} messages of at most {2} a second, and point-to-point calls took {3} of "
     "the run.",
     "Pack what goes to the same rank into one message.", RULE_BLAMES_MPI, .needs_source = true},

    {"blocking", judge_blocking, "Blocking point-to-point calls",
     "Blocking sends and receives took {1} of the run, in {2} per rank. That includes "
     "waiting for the other rank.",
     "Post MPI_Irecv and MPI_Isend for all partners, compute what does not depend on them, then "
     "call MPI_Waitall.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"eager-limit", judge_eager, "Messages just above the eager limit",
     "{1} of the messages were a little over {2}, the size above which a send here waits for its "
     "receiver. Point-to-point calls took {3} of the run.",
     "Time a run with those messages cut to at most {2}, or with the library's eager limit raised "
     "to {4}.",
     RULE_BLAMES_MPI, .needs_source = false},

    {"small-alltoall", judge_small_alltoall, "Small Alltoall over many nodes",
     "MPI_Alltoall with blocks of at most {4} took {1} of the run on {5} nodes, in {2} per "
     "rank at {3} each.",
     "Exchange several fields in one call, so that fewer and larger messages cross the network.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"large-bcast", judge_large_bcast, "Large Bcast over many nodes",
     "MPI_Bcast of at least {4} took {1} of the run on {5} nodes, in {2} per rank at {3} "
     "each. That includes waiting for the root.",
     "If each rank needs only a part of the data, send it just that with MPI_Scatterv.",
     RULE_BLAMES_MPI, .needs_source = true},

    {"off-node", judge_off_node, "Most traffic leaves the node",
     "{1} of the {2} sent point-to-point went to other nodes, with {3} ranks on each. Those calls "
     "took {4} of the run.",
     "If ranks talk mostly to a few neighbours, place those on one node: in Slurm, start with "
     "--distribution=block.",
     RULE_BLAMES_MPI, .needs_source = false},

    {"communicators", judge_communicators, "Communicator creation",
     "Making communicators took {1} of the run, in {2} per rank.",
     "Make each communicator once, outside the main loop, and keep it.", RULE_BLAMES_MPI,
     .needs_source = true},

    {"polling", judge_polling, "Busy polling",
     "The ranks made {1} tests or probes for each message, which took {2} of the run.",
     "Do useful work between the tests, or test less often; where there is none to do, use "
     "MPI_Wait or MPI_Probe.",
     RULE_MPI_TIME, .needs_source = true},

    {"regression", judge_regression, "A regression against your earlier runs",
     "The run took {1}, with {2} of it in MPI. Your {3} earlier runs of the same size took {4} on "
     "average, with {5} in MPI.",
     "If the input is alike, see what else changed: the build, the modules, or the placement of "
     "ranks.",
     RULE_MPI_TIME, .needs_source = false},

    {"thread-level", judge_thread_level, "MPI_THREAD_MULTIPLE with one calling thread",
     "The program asked for MPI_THREAD_MULTIPLE, but no rank had two threads that called MPI. "
     "Each of its {1} per rank may pay for locks, counted here as {2}.",
     "Ask for MPI_THREAD_FUNNELED, or MPI_THREAD_SERIALIZED if the calls are not the main "
     "thread's.",
     RULE_SETUP, .needs_source = true},

    {"idle-cores", judge_idle_cores, "Cores held but unused",
     "The run held {1} cores, but its ranks and threads could use only {2} of them.",
     "Unless you need the rest for their memory or GPUs, ask for {2}, or start more ranks.",
     RULE_SETUP, .needs_source = false},
};
