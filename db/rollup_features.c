#include "db/rollup_features.h"

#include <string.h>

#include "base/text.h"

static bool is_rma(const struct function *function)
{
    return function->class == CLASS_RMA;
}

static bool is_io(const struct function *function)
{
    return function->class == CLASS_IO;
}

static bool is_neighbourhood(const struct function *function)
{
    return function->role == ROLE_NEIGHBOR;
}

static bool is_nonblocking_p2p(const struct function *function)
{
    return function->class == CLASS_P2P && function->mode == MODE_NONBLOCKING;
}

static bool is_nonblocking_collective(const struct function *function)
{
    return function->class == CLASS_COLLECTIVE && function->mode == MODE_NONBLOCKING;
}

static bool is_persistent_p2p(const struct function *function)
{
    return function->class == CLASS_P2P && function->mode == MODE_PERSISTENT;
}

static bool is_persistent_collective(const struct function *function)
{
    return function->class == CLASS_COLLECTIVE && function->mode == MODE_PERSISTENT;
}

static bool is_partitioned(const struct function *function)
{
    return function->mode == MODE_PARTITIONED;
}

static bool is_large_count(const struct function *function)
{
    return strcmp(function->name, function->plain) != 0;
}

static bool is_session(const struct function *function)
{
    return g_str_has_prefix(function->name, "MPI_Session_");
}

static bool is_spawn(const struct function *function)
{
    return g_str_has_prefix(function->name, "MPI_Comm_spawn");
}

const struct feature features[] = {{"RMA", is_rma},
                                   {"MPI-IO", is_io},
                                   {"neighbourhood collectives", is_neighbourhood},
                                   {"nonblocking point-to-point", is_nonblocking_p2p},
                                   {"nonblocking collectives", is_nonblocking_collective},
                                   {"persistent point-to-point", is_persistent_p2p},
                                   {"persistent collectives", is_persistent_collective},
                                   {"partitioned", is_partitioned},
                                   {"large counts", is_large_count},
                                   {"Sessions", is_session},
                                   {"spawning", is_spawn}};

const size_t feature_count = G_N_ELEMENTS(features);

unsigned features_of(const struct function *function)
{
    unsigned bits = 0;
    for (size_t i = 0; i < feature_count; i++)
        bits |= (unsigned)features[i].includes(function) << i;
    return bits;
}
