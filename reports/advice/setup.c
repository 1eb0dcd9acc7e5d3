/* What a run asked for and did not use. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "reports/advice/judges.h"

enum { HOUR_SECONDS = 3600 };

/* Several times what an uncontended lock adds to a call, so that the stake is an upper bound. */
static const double lock_seconds = 200e-9;

static const char mpi4py_step[] =
    "That level is mpi4py's default. Set mpi4py.rc.thread_level = \"serialized\" before the script "
    "imports MPI.";

bool judge_thread_level(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    if (run->thread_required != THREAD_MULTIPLE || run->thread_provided != THREAD_MULTIPLE ||
        run->mpi_threads != 1)
        return false;
    double calls = 0;
    for (size_t i = 0, count = subject_calls(subject); i < count; i++)
        calls += (double)run->calls[i].calls;
    if ((run->script && run->script[0]) || (run->app && string_starts_with(run->app, "python")))
        finding->step = mpi4py_step;
    finding->share = run_share(run, fmin(calls * lock_seconds, run->mpi_seconds));
    finding_cite(finding, format_calls, calls / (double)run->ranks);
    finding_cite(finding, format_seconds, lock_seconds);
    return true;
}

static bool matches_any(const char *patterns, const char *name)
{
    char *copy = mem_strdup(patterns);
    char *rest = copy;
    bool matched = false;
    for (const char *pattern; !matched && (pattern = strsep(&rest, ", \t"));)
        matched = pattern[0] && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    free(copy);
    return matched;
}

bool judge_idle_cores(const struct subject *subject, struct finding *finding)
{
    const struct run *run = subject->run;
    /* Bound ranks do not see the job's other cores. Runs side by side see the same ones, but their
     * core-hours are shared out. */
    double held = fmax(subject->job_cores, run->core_hours * HOUR_SECONDS / run->seconds);
    /* The CPU time gives away threads that neither OpenMP nor MPI knows of. */
    double threads = fmax((double)run->omp_threads, (double)run->mpi_threads);
    double used = fmax((double)run->ranks * threads, round(run->cpu_seconds / run->seconds));
    if (!run->job_id || !(used < subject->limits->cores_used * round(held)))
        return false;
    if (run->partition && matches_any(subject->limits->spare_core_partitions, run->partition))
        return false;
    finding->share = 1 - used / held;
    finding->core_hours = (held - used) * run->seconds / HOUR_SECONDS;
    finding_cite(finding, format_count, held);
    finding_cite(finding, format_count, used);
    return true;
}
