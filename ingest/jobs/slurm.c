#include "ingest/jobs/slurm.h"

#include <string.h>

#include "base/memory.h"

static const char *const not_programs[] = {
    "",         "batch", "extern",          "interactive",
    "orted",    "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy",
    "pmi_proxy"};

void slurm_consider_step(struct longest_step *longest, const char *name, int64_t seconds)
{
    if (!name || (longest->name[0] && seconds <= longest->seconds))
        return;
    for (size_t i = 0; i < COUNT_OF(not_programs); i++)
        if (strcmp(name, not_programs[i]) == 0)
            return;
    size_t length = strnlen(name, JOB_LONGEST_TEXT);
    while (length && ((unsigned char)name[length] & 0xc0) == 0x80)
        length--; /* don't cut a character in two */
    memcpy(longest->name, name, length);
    longest->name[length] = '\0';
    longest->seconds = seconds;
}
