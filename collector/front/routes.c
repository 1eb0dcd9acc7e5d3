#include "collector/front/routes.h"

#include <stddef.h>

/* MPI_ERR_OTHER in Open MPI and the standard ABI, and MPI_ERR_INTERN in MPICH. */
enum { NO_SUCH_FUNCTION = 16 };

struct route routes[ROUTE_COUNT];

/* One block of text and offsets into it, because pointers would have to be relocated in every
 * process that the library is loaded into. */
static const struct names {
#define FUNCTION(name, ...) char name[sizeof "P" #name];
#define FORWARDED FUNCTION
#include "functions.def"
} names = {
#define FUNCTION(name, ...) "P" #name,
#define FORWARDED FUNCTION
#include "functions.def"
};

static const uint16_t name_offsets[EXPORTED_FUNCTIONS] = {
#define FUNCTION(name, ...) offsetof(struct names, name),
#define FORWARDED FUNCTION
#include "functions.def"
};

const char *route_name(unsigned index)
{
    const char *with_prefix = (const char *)&names + name_offsets[index / 2];
    return index % 2 ? with_prefix : with_prefix + 1;
}

bool route_starts_mpi(unsigned index)
{
    enum function_id function = index / 2;
    return function == ID_MPI_Init || function == ID_MPI_Init_thread ||
           function == ID_MPI_Session_init;
}

void route_set(struct route *route, unsigned index, code next, const struct backend *backend)
{
    enum function_id function = index / 2;
    route->function = function;
    route->next = next;
    route->entry = backend && function < COUNTED_FUNCTIONS ? backend->wrappers[function] : next;
}

static int answer_no(int *flag)
{
    if (flag)
        *flag = 0;
    return 0;
}

static int fail(void)
{
    return NO_SUCH_FUNCTION;
}

const struct route *route_to_nowhere(unsigned index)
{
    static const struct route denial = {.entry = (code)answer_no}, failure = {.entry = (code)fail};
    enum function_id function = index / 2;
    return function == ID_MPI_Initialized || function == ID_MPI_Finalized ? &denial : &failure;
}
