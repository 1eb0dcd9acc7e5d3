#include "ingest/schedulers/slurm.h"

#include <string.h>

static const char *const not_programs[] = {
    "",          "batch", "extern",          "interactive",
    "orted",     "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy",
    "pmi_proxy", NULL};

void slurm_consider_step(struct longest_step *longest, const char *name, int64_t seconds)
{
    if (!name || (longest->name[0] && seconds <= longest->seconds) ||
        g_strv_contains(not_programs, name))
        return;
    const char *end; /* of the last whole character */
    g_utf8_validate(name, (gssize)strnlen(name, JOB_LONGEST_TEXT), &end);
    g_strlcpy(longest->name, name, (size_t)(end - name) + 1);
    longest->seconds = seconds;
}

void slurm_set_step(struct job_record *record, const struct longest_step *longest)
{
    if (!longest->name[0])
        return;
    record->step_name = longest->name;
    record->step_seconds = MAX(longest->seconds, JOB_UNKNOWN);
}
