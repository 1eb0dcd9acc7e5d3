/* Chooses Open MPI's algorithms. Its component "tuned" reads the choice when a communicator is
 * made. With nothing forced and no rule, it uses the same fixed decisions as with its switch off.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "replay/control.h"
#include "replay/library.h"
#include "tune/open_mpi_rules.h"

#define RULES_SWITCH "coll_tuned_use_dynamic_rules"

/* What a call spends in looking through its rules, on a server core. */
static const double RULES_SECONDS = 20e-9;

const struct library_facts library_facts = {LIBRARY_OPEN_MPI, "Open MPI v",
                                            "OMPI_C_MPI_COMM_DUP_FN", true};

struct library {
    bool verifying;
    struct open_mpi_steps steps;
    bool *rules_on; /* the library's own variable */
    struct control algorithm[COLLECTIVE_COUNT];
};

/* Components that take the collectives over if their priority is above tuned's. */
static const struct rival {
    const char *name;
    bool has_switch, needs_nodes;
} rivals[] = {{"han", false, true},    {"hcoll", true, false}, {"ucc", true, false},
              {"adapt", false, false}, {"sm", false, false},   {"basic", false, false}};

static void set_parameter(const struct collective *collective, const char *ending, int value)
{
    char *name = g_strdup_printf("OMPI_MCA_coll_tuned_%s_algorithm%s", collective->name, ending);
    char *text = g_strdup_printf("%d", value);
    setenv(name, text, true);
    free(text);
    free(name);
}

struct library *library_prepare(const struct library_file *file, const char *tuning_path,
                                struct error *err)
{
    static struct library library;
    (void)file;
    setenv(OPEN_MPI_SWITCH_VARIABLE, "1", true);
    setenv(OPEN_MPI_FILE_VARIABLE, "", true);
    for (enum collective_id id = 0; id < COLLECTIVE_COUNT; id++) {
        set_parameter(&collectives[id], "", 0);
        set_parameter(&collectives[id], "_segmentsize", OPEN_MPI_SEGMENT_BYTES);
        set_parameter(&collectives[id], "_chain_fanout", OPEN_MPI_FAN_OUT);
    }
    if (tuning_path && open_mpi_rules_read(tuning_path, &library.steps, err) < 0)
        return NULL;
    if (tuning_path)
        setenv(OPEN_MPI_FILE_VARIABLE, tuning_path, true);
    library.verifying = tuning_path != NULL;
    return &library;
}

/* Only this switch gives the default beside loaded rules, and 4.1.4 does not let MPI_T write it.
 * The library's table of variables gives its address. */
static bool *find_rules_switch(void)
{
    int (*find)(const char *name, int *index) = dlsym(RTLD_DEFAULT, "mca_base_var_find_by_name");
    int (*address_of)(int index, void *address, void *source, const char **source_file) =
        dlsym(RTLD_DEFAULT, "mca_base_var_get_value");
    int index;
    bool *address = NULL;
    if (!find || !address_of || find(RULES_SWITCH, &index) ||
        address_of(index, &address, NULL, NULL))
        return NULL;
    return address;
}

int library_start(struct library *library, struct error *err)
{
    for (enum collective_id id = 0; id < COLLECTIVE_COUNT; id++) {
        struct formatted name;
        snprintf(name.text, sizeof name.text, "coll_tuned_%s_algorithm", collectives[id].name);
        if (control_open(&library->algorithm[id], name.text, err) < 0)
            return error_context(err, "Open MPI's component 'tuned' is not in use");
        if (!control_write(&library->algorithm[id], 0))
            return error_set(err, "this Open MPI does not let %s be changed", name.text);
    }
    library->rules_on = find_rules_switch();
    if (!library->rules_on || !*library->rules_on)
        return error_set(err, "this Open MPI does not let " RULES_SWITCH " be set");
    return 0;
}

/* 0 for a component that is not loaded. */
static int setting_of(const char *component, const char *setting)
{
    struct control control;
    struct error unused;
    char *name = g_strdup_printf("coll_%s_%s", component, setting);
    int value = control_open(&control, name, &unused) < 0 ? 0 : control_read(&control);
    free(name);
    return value;
}

const char *library_bypassed_by(int nodes)
{
    for (const struct rival *rival = rivals; rival < rivals + G_N_ELEMENTS(rivals); rival++)
        if (setting_of(rival->name, "priority") > setting_of("tuned", "priority") &&
            (!rival->has_switch || setting_of(rival->name, "enable")) &&
            (!rival->needs_nodes || nodes > 1))
            return rival->name;
    return NULL;
}

size_t library_contenders(const struct library *library, const struct call *call,
                          struct contender contenders[MOST_CONTENDERS])
{
    contenders[0] = (struct contender){.name = DEFAULT_ALGORITHM, .switched = true};
    if (library->verifying) {
        contenders[1] = (struct contender){.name = TUNED_ALGORITHM};
        return 2;
    }
    MPI_T_enum values = library->algorithm[call->collective->id].values;
    int offered = 0, no_name = 0;
    MPI_T_enum_get_info(values, &offered, NULL, &no_name);
    size_t count = 1;
    for (int i = 0; i < offered && count < MOST_CONTENDERS; i++) {
        struct contender item = {0};
        int length = sizeof item.name;
        if (MPI_T_enum_get_item(values, i, &item.forced, item.name, &length) == MPI_SUCCESS &&
            item.forced)
            contenders[count++] = item;
    }
    return count;
}

double library_allowance(const struct contender *contender)
{
    return contender->forced ? RULES_SECONDS : 0;
}

bool library_is_tuned(const struct library *library, const struct call *call)
{
    return open_mpi_rules_choice(&library->steps, call) != 0;
}

void library_choose(const struct library *library, enum collective_id collective,
                    const struct contender *contender)
{
    control_write(&library->algorithm[collective], contender->forced);
    *library->rules_on = !contender->switched;
}

void library_release(const struct library *library, enum collective_id collective)
{
    library_choose(library, collective, &(struct contender){0});
}
