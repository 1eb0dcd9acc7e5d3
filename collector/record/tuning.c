#include "collector/record/tuning.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_VARIABLES = 64, NAME_BYTES = 128, VALUE_BYTES = 256 };

static const char *const allowed_prefixes[] = {
    "MPIR_CVAR_",
    "MPICH_",
    "I_MPI_",
    "MV2_",
    "MVP_",
    "UCX_",
    "FI_",
    "OMPI_MCA_pml",
    "OMPI_MCA_btl",
    "OMPI_MCA_mtl",
    "OMPI_MCA_coll",
    "OMPI_MCA_osc",
    "OMPI_MCA_io",
    "OMPI_MCA_fcoll",
    "OMPI_MCA_mpi_leave_pinned",
    "OMPI_MCA_mpi_yield_when_idle",
};

/* clang-format off */
static const char *const refused_patterns[] = {
    /* Credentials. */
    "*KEY*", "*TOKEN*", "*SECRET*", "*PASSW*", "*AUTH*", "*CRED*",
    /* What names a host, a user's folder or one launch, and so tunes nothing. */
    "*UUID*", "*HOST*", "*_ROOT", "*DIR", "*PATH",
    /* What Intel's launcher tells the ranks. */
    "I_MPI_HYDRA_*", "I_MPI_*INFO*", "I_MPI_INTERNAL_*", "I_MPI_MPIRUN", "I_MPI_PIN_MAP*",
    "I_MPI_PIN_DOM", "I_MPI_BIND_WIN_ALLOCATE", "I_MPI_RETURN_WIN_MEM_NUMA",
};
/* clang-format on */

bool tuning_allows(const char *name)
{
    bool is_allowed = false;
    for (size_t i = 0; i < sizeof allowed_prefixes / sizeof *allowed_prefixes; i++)
        is_allowed |= strncmp(name, allowed_prefixes[i], strlen(allowed_prefixes[i])) == 0;
    for (size_t i = 0; is_allowed && i < sizeof refused_patterns / sizeof *refused_patterns; i++)
        is_allowed = fnmatch(refused_patterns[i], name, FNM_CASEFOLD) != 0;
    return is_allowed;
}

/* Each is a name, a zero byte and a value. */
static char *variables[MOST_VARIABLES];
static int variable_count;

bool tuning_has(const char *name)
{
    for (int i = 0; i < variable_count; i++)
        if (strcmp(variables[i], name) == 0)
            return true;
    return false;
}

void tuning_read_environment(void)
{
    static const char name_letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    for (char **entry = environ; entry && *entry && variable_count < MOST_VARIABLES; entry++) {
        size_t length = strspn(*entry, name_letters);
        bool is_plain = (*entry)[length] == '=' && length < NAME_BYTES;
        char *copy = is_plain ? strndup(*entry, length + VALUE_BYTES) : NULL;
        if (copy)
            copy[length] = '\0';
        /* Of two variables with one name, only the first has any effect. */
        if (copy && tuning_allows(copy) && !tuning_has(copy))
            variables[variable_count++] = copy;
        else
            free(copy);
    }
}

void tuning_describe_environment(struct json *json)
{
    for (int i = 0; i < variable_count; i++)
        json_text(json, variables[i], variables[i] + strlen(variables[i]) + 1);
}
