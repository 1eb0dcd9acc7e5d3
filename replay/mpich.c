/* Chooses MPICH's algorithms. A forced algorithm reaches a whole call only if the device does not
 * split it first. So where the device would, contenders bypass it, as the rules in the emitted
 * device tree do. The default always runs with the device as it is. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "replay/control.h"
#include "replay/library.h"
#include "tune/mpich_parameters.h"
#include "tune/mpich_tree.h"

#define BEFORE_MEANING " - Force"
/* On one node the device hands this on whole too, through its shared-memory layer. */
#define ONE_NODE_ALLREDUCE "composition=MPIDI_Allreduce_intra_composition_gamma"

/* What a call spends in a grafted generic tree and in the device's tree, on a server core. */
static const double GENERIC_TREE_SECONDS = 80e-9, DEVICE_TREE_SECONDS = 40e-9;

const struct library_facts library_facts = {LIBRARY_MPICH, "MPICH Version:", "MPIR_Dup_fn", false};

struct library {
    struct mpich_trees built_in, tuned;
    struct control algorithm[COLLECTIVE_COUNT], device[COLLECTIVE_COUNT];
};

static struct formatted variable_of(const struct collective *collective, const char *ending)
{
    struct formatted name;
    snprintf(name.text, sizeof name.text, "MPIR_CVAR_%s_%s", collective->name, ending);
    for (char *at = name.text; *at; at++)
        *at = (char)toupper(*at);
    return name;
}

static int read_tuning(struct library *library, const struct library_file *file, const char *path,
                       struct error *err)
{
    library->tuned.generic = mpich_tree_read(path, library->built_in.generic, file, err);
    if (!library->tuned.generic || !library->built_in.device)
        return library->tuned.generic ? 0 : -1;
    char *device_path = g_strdup_printf("%s" MPICH_DEVICE_SUFFIX, path);
    library->tuned.device = access(device_path, F_OK) == 0
                                ? mpich_tree_read(device_path, library->built_in.device, file, err)
                                : json_incref(library->built_in.device);
    free(device_path);
    return library->tuned.device ? 0 : -1;
}

struct library *library_prepare(const struct library_file *file, const char *tuning_path,
                                struct error *err)
{
    static struct library library;
    setenv(MPICH_FILE_VARIABLE, "", true);
    setenv(MPICH_DEVICE_VARIABLE, "", true);
    setenv("MPIR_CVAR_DEVICE_COLLECTIVES", "percoll", true);
    setenv("MPIR_CVAR_COLLECTIVE_FALLBACK", "silent", true);
    for (const struct mpich_parameter *row = mpich_parameters; row->algorithm; row++)
        setenv(variable_of(&collectives[row->collective], row->variable).text, row->value, true);
    if (mpich_trees_built_in(file, &library.built_in, err) < 0 ||
        (tuning_path && read_tuning(&library, file, tuning_path, err) < 0))
        return NULL;
    if (tuning_path)
        setenv(MPICH_FILE_VARIABLE, tuning_path, true);
    return &library;
}

int library_start(struct library *library, struct error *err)
{
    for (enum collective_id id = 0; id < COLLECTIVE_COUNT; id++) {
        struct formatted algorithm = variable_of(&collectives[id], "INTRA_ALGORITHM");
        struct formatted device = variable_of(&collectives[id], "DEVICE_COLLECTIVE");
        if (control_open(&library->algorithm[id], algorithm.text, err) < 0 ||
            control_open(&library->device[id], device.text, err) < 0)
            return -1;
        if (!control_write(&library->algorithm[id], 0) || !control_write(&library->device[id], 1))
            return error_set(err, "this MPICH does not let %s be changed", algorithm.text);
    }
    return 0;
}

const char *library_bypassed_by(int nodes)
{
    (void)nodes;
    return NULL;
}

/* The names are only in the variable's description, in the order of their numbers, each before
 * " - Force". Some releases lose the line breaks; there the names' common width tells them apart.
 */
static size_t offered(const struct control *control, struct contender *contenders, size_t room)
{
    const char *text = control->description;
    size_t count = 0, width = 0;
    for (const char *end = text; count < room && (end = strstr(end + 1, BEFORE_MEANING));) {
        const char *start = end;
        while (start > text && start[-1] != '\n' && start[-1] != ')')
            start--;
        if (count == 0)
            width = (size_t)(end - start);
        else if (!strchr(text, '\n'))
            start = end - width;
        contenders[count] = (struct contender){.forced = (int)count + 1};
        snprintf(contenders[count].name, ALGORITHM_NAME_SIZE, "%.*s", (int)strcspn(start, " "),
                 start);
        count++;
    }
    return count;
}

static bool same_leaf(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static bool device_passes_whole(const struct library *library, const struct call *call)
{
    const char *whole = call->collective->mpich_whole;
    if (!whole || !library->built_in.device)
        return true;
    const char *leaf = mpich_tree_leaf(library->built_in.device, call);
    return leaf && g_str_has_suffix(leaf, whole);
}

static bool trees_differ(json_t *built_in, json_t *tuned, const struct call *call)
{
    return built_in && !same_leaf(mpich_tree_leaf(built_in, call), mpich_tree_leaf(tuned, call));
}

bool library_is_tuned(const struct library *library, const struct call *call)
{
    return trees_differ(library->built_in.generic, library->tuned.generic, call) ||
           trees_differ(library->built_in.device, library->tuned.device, call);
}

/* The number that forces what the built-in tree would choose, or 0 if there is none. */
static int built_in_choice(const struct library *library, const struct call *call)
{
    struct contender all[MOST_CONTENDERS];
    size_t count = offered(&library->algorithm[call->collective->id], all, MOST_CONTENDERS);
    const char *wanted = mpich_tree_leaf(library->built_in.generic, call);
    int forced = 0;
    for (size_t i = 0; i < count; i++) {
        char *leaf = mpich_leaf_of(call->collective, all[i].name);
        forced = same_leaf(leaf, wanted) ? all[i].forced : forced;
        free(leaf);
    }
    return forced;
}

/* A process has one generic tree, so the default is had around the loaded file. The pieces of a
 * split call meet no rule; a whole call is forced back to the built-in tree's choice. */
static size_t default_and_tuned(const struct library *library, const struct call *call,
                                struct contender *contenders)
{
    bool whole = device_passes_whole(library, call) ||
                 same_leaf(mpich_tree_leaf(library->built_in.device, call), ONE_NODE_ALLREDUCE);
    if (whole && trees_differ(library->built_in.generic, library->tuned.generic, call)) {
        contenders[0].forced = built_in_choice(library, call);
        if (!contenders[0].forced)
            return 0;
    }
    contenders[1] = (struct contender){
        .name = TUNED_ALGORITHM,
        .switched = trees_differ(library->built_in.device, library->tuned.device, call)};
    return 2;
}

size_t library_contenders(const struct library *library, const struct call *call,
                          struct contender contenders[MOST_CONTENDERS])
{
    contenders[0] = (struct contender){.name = DEFAULT_ALGORITHM};
    if (library->tuned.generic)
        return default_and_tuned(library, call, contenders);
    const struct control *algorithm = &library->algorithm[call->collective->id];
    size_t count = 1 + offered(algorithm, contenders + 1, MOST_CONTENDERS - 1);
    for (size_t i = 1; i < count; i++)
        contenders[i].switched = !device_passes_whole(library, call);
    return count;
}

double library_allowance(const struct contender *contender)
{
    if (strcmp(contender->name, DEFAULT_ALGORITHM) == 0)
        return 0;
    return (contender->forced ? GENERIC_TREE_SECONDS : 0) +
           (contender->switched ? DEVICE_TREE_SECONDS : 0);
}

void library_choose(const struct library *library, enum collective_id collective,
                    const struct contender *contender)
{
    control_write(&library->algorithm[collective], contender->forced);
    control_write(&library->device[collective], !contender->switched);
}

void library_release(const struct library *library, enum collective_id collective)
{
    library_choose(library, collective, &(struct contender){0});
}
