/* The collectives that can be tuned, and what is known of each library's algorithms for them. An
 * algorithm that is not listed here is measured, but never put in a rule. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As the collector records them. */
#define LIBRARY_MPICH "MPICH"
#define LIBRARY_OPEN_MPI "Open MPI"

/* In the order of Open MPI's numbers for them. */
enum collective_id { ALLGATHER, ALLREDUCE, ALLTOALL, BARRIER, BCAST, REDUCE, COLLECTIVE_COUNT };

struct collective {
    enum collective_id id;
    int open_mpi_number;
    const char *function; /* MPI_Allreduce */
    const char *name;     /* allreduce */
    /* Why no Open MPI rule is safe for it, or NULL. */
    const char *open_mpi_hazard;
    /* The leaf of MPICH's device tree that passes a call on whole; NULL if it always does. */
    const char *mpich_whole;
};

extern const struct collective collectives[COLLECTIVE_COUNT];

/* NULL if the function is not one of them. */
const struct collective *collective_find(const char *function);

enum algorithm_need {
    NEEDS_TWO_RANKS = 1 << 0,
    NEEDS_EVEN_RANKS = 1 << 1,
    NEEDS_POWER_OF_TWO = 1 << 2,
    NEEDS_LONG_COUNT = 1 << 3, /* about an element for each rank */
    NEEDS_SHARED_NODES = 1 << 4,
    NEEDS_IN_PLACE = 1 << 5,
    NEEDS_COMMUTATIVE = 1 << 6,
    NEEDS_BUILT_IN_OP = 1 << 7,
    NEEDS_GPU_BUFFERS = 1 << 8
};

struct algorithm {
    const char *library;
    enum collective_id collective;
    const char *name;
    int number; /* in an Open MPI rule */
    unsigned needs;
    const char *hazard; /* why it is unsafe in a rule, or NULL */
};

/* NULL if it is not listed. */
const struct algorithm *algorithm_find(const char *library, enum collective_id collective,
                                       const char *name);

/* A call as the replay makes it: not in place, and with a built-in operation. */
struct call {
    const struct collective *collective;
    int64_t ranks, nodes;
    int64_t bytes; /* of one block */
};

/* The size of the elements that such a call is made of: the largest of 8, 4 and 1 that fits. */
int call_element_bytes(int64_t bytes);

/* If not, the library would abort, or quietly run another algorithm. */
bool algorithm_fits(const struct algorithm *algorithm, const struct call *call);
