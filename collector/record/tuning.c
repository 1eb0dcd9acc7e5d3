#include "collector/record/tuning.h"

#include <fnmatch.h>
#include <stdio.h>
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

/* Credentials, and what names a host, a user's folder or one launch and so tunes nothing. */
static const char *const refused_patterns[] = {
    "*KEY*",  "*TOKEN*", "*SECRET*", "*PASSW*", "*AUTH*",        "*CRED*",       "*UUID*",
    "*HOST*", "*_ROOT",  "*DIR",     "*PATH",   "I_MPI_HYDRA_*", "I_MPI_INFO_*",
};

bool tuning_allows(const char *name)
{
    bool is_allowed = false;
    for (size_t i = 0; i < sizeof allowed_prefixes / sizeof *allowed_prefixes; i++)
        is_allowed |= strncmp(name, allowed_prefixes[i], strlen(allowed_prefixes[i])) == 0;
    for (size_t i = 0; is_allowed && i < sizeof refused_patterns / sizeof *refused_patterns; i++)
        is_allowed = fnmatch(refused_patterns[i], name, FNM_CASEFOLD) != 0;
    return is_allowed;
}

void tuning_describe_environment(struct json *json)
{
    static const char name_letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    int count = 0;
    for (char **variable = environ; variable && *variable && count < MOST_VARIABLES; variable++) {
        char name[NAME_BYTES], value[VALUE_BYTES];
        size_t length = strspn(*variable, name_letters);
        if ((*variable)[length] != '=' || length >= sizeof name)
            continue;
        memcpy(name, *variable, length);
        name[length] = '\0';
        /* Of two variables with one name, only the first has any effect. */
        if (tuning_allows(name) && getenv(name) == *variable + length + 1) {
            snprintf(value, sizeof value, "%s", *variable + length + 1);
            json_text(json, name, value);
            count++;
        }
    }
}
