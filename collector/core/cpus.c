#include "collector/core/cpus.h"

#include "collector/common/loaded.h"
#include "collector/common/system.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIST_BYTES = 256 };

static unsigned count_of(const struct cpus *cpus)
{
    return (unsigned)CPU_COUNT_S(sizeof cpus->sets, cpus->sets);
}

static void add_cpu(struct cpus *cpus, size_t cpu)
{
    CPU_SET_S(cpu, sizeof cpus->sets, cpus->sets);
}

bool cpus_has(const struct cpus *cpus, unsigned cpu)
{
    return CPU_ISSET_S(cpu, sizeof cpus->sets, cpus->sets);
}

void cpus_add(struct cpus *sum, const struct cpus *part)
{
    CPU_OR_S(sizeof sum->sets, sum->sets, sum->sets, part->sets);
}

void cpus_add_thread(struct cpus *cpus)
{
    struct cpus mask;
    if (sched_getaffinity(0, sizeof mask.sets, mask.sets) == 0)
        cpus_add(cpus, &mask);
}

void cpus_add_list(struct cpus *cpus, const char *list)
{
    while (*list >= '0' && *list <= '9') {
        char *end;
        size_t first = strtoul(list, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            add_cpu(cpus, cpu);
        list = end + (*end == ',');
    }
}

static void add_places(struct cpus *cpus, void *runtime)
{
    int (*count_places)(void) = dlsym(runtime, "omp_get_num_places");
    int (*size_of_place)(int) = dlsym(runtime, "omp_get_place_num_procs");
    void (*list_place)(int, int *) = dlsym(runtime, "omp_get_place_proc_ids");
    int places = count_places && size_of_place && list_place ? count_places() : 0;
    for (int place = 0; place < places; place++) {
        int size = size_of_place(place);
        int *members = size > 0 ? calloc((size_t)size, sizeof *members) : NULL;
        if (members)
            list_place(place, members);
        for (int i = 0; members && i < size; i++)
            add_cpu(cpus, (size_t)members[i]);
        free(members);
    }
}

/* Other runtimes than GCC's start up when they are first asked anything, and bind threads then, so
 * they are not asked. They take one thread for each CPU unless OMP_NUM_THREADS has a number. */
static unsigned threads_by_convention(const struct cpus *cpus)
{
    const char *setting = env_text("OMP_NUM_THREADS");
    long threads = setting ? strtol(setting, NULL, 10) : 0;
    return threads > 0 && threads <= MOST_CPUS ? (unsigned)threads : count_of(cpus);
}

unsigned cpus_add_openmp(struct cpus *cpus)
{
    void *runtime = object_if_loaded("libgomp.so");
    unsigned threads = 0;
    if (runtime && !dlsym(runtime, "__kmpc_fork_call")) { /* LLVM's can go by GCC's name */
        int (*most_threads)(void) = dlsym(runtime, "omp_get_max_threads");
        threads = most_threads ? (unsigned)most_threads() : 0;
        add_places(cpus, runtime);
    } else if (runtime || dlsym(RTLD_DEFAULT, "omp_get_max_threads")) {
        threads = threads_by_convention(cpus);
    }
    if (runtime)
        dlclose(runtime);
    dlerror();
    return threads;
}

/* Adds the hardware threads of the core that has `cpu`. */
static void add_core(struct cpus *cpus, unsigned cpu)
{
    char path[LIST_BYTES];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", cpu);
    char *siblings = small_file_read(path, LIST_BYTES, NULL);
    cpus_add_list(cpus, siblings ? siblings : "");
    add_cpu(cpus, cpu);
    free(siblings);
}

static unsigned count_cores(const struct cpus *cpus)
{
    struct cpus seen = {0};
    unsigned cores = 0;
    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++)
        if (cpus_has(cpus, cpu) && !cpus_has(&seen, cpu)) {
            add_core(&seen, cpu);
            cores++;
        }
    return cores;
}

/* Slurm's CPUs are cores if the job may run on that many cores, but on more hardware threads. */
static bool slurm_counts_cores(unsigned allocated)
{
    struct cpus own, allowed, core = {0};
    memset(&allowed, UINT8_MAX, sizeof allowed);
    if (sched_getaffinity(0, sizeof own.sets, own.sets) != 0 ||
        sched_setaffinity(0, sizeof allowed.sets, allowed.sets) != 0)
        return false;
    sched_getaffinity(0, sizeof allowed.sets, allowed.sets);
    sched_setaffinity(0, sizeof own.sets, own.sets);
    add_core(&core, (unsigned)sched_getcpu());
    return count_of(&core) > 1 && count_of(&allowed) == allocated * count_of(&core);
}

unsigned cpus_in_unit(const struct cpus *cpus, enum cpu_unit unit, int allocated)
{
    bool counts_cores = unit == CPU_UNIT_CORE || (unit == CPU_UNIT_INFERRED && allocated > 0 &&
                                                  slurm_counts_cores((unsigned)allocated));
    return counts_cores ? count_cores(cpus) : count_of(cpus);
}
