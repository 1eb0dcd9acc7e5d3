/* The tool interface is opened after MPI_Init, at the job's own thread level, because Open MPI
 * takes the level that it is given here as the job's. It is never closed: MPICH cannot open it a
 * second time, which the program may want to, and Open MPI cannot close it after MPI_Finalize. */
#include "collector/mpi/variables.h"

#include "collector/common/debug.h"
#include "collector/mpi/library.h"
#include "collector/record/process_state.h"
#include "collector/record/tuning.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_BYTES = 256, VALUE_BYTES = 256, LONGEST_TEXT = 4096, MOST_VARIABLES = 96 };

static const char *const chosen[] = {
    "MPIR_CVAR_*_INTRA_ALGORITHM",
    "MPIR_CVAR_DEVICE_COLLECTIVES",
    "MPIR_CVAR_*_TUNING_JSON_FILE",
    "pml",
    "btl",
    "coll",
    "btl_*_eager_limit",
    "coll_tuned_*_algorithm",
    "coll_tuned_use_dynamic_rules",
    "coll_tuned_dynamic_rules_filename",
};

#define TOOL_CALLS(X)                                                                              \
    X(init_thread);                                                                                \
    X(cvar_get_num);                                                                               \
    X(cvar_get_info);                                                                              \
    X(cvar_handle_alloc);                                                                          \
    X(cvar_handle_free);                                                                           \
    X(cvar_read)

struct tool {
#define CALL_OF(name)                                                                              \
    __typeof__(PMPI_T_##name) *name /* NOLINT(bugprone-macro-parentheses): a member */
    TOOL_CALLS(CALL_OF);
#undef CALL_OF
};

static bool open_tool(struct tool *tool)
{
    bool is_whole = true;
#define CALL_OF(name) is_whole &= (tool->name = mpi.find("PMPI_T_" #name)) != NULL
    TOOL_CALLS(CALL_OF);
    int has_world = 0, level = MPI_THREAD_MULTIPLE, provided;
    mpi.Initialized(&has_world);
    if (has_world)
        mpi.Query_thread(&level);
    struct process_state state;
    process_state_save(&state);
    bool is_open = is_whole && tool->init_thread(level, &provided) == MPI_SUCCESS;
    process_state_restore(&state);
    return is_open;
}

static bool is_chosen(const char *name)
{
    for (size_t i = 0; i < sizeof chosen / sizeof *chosen; i++)
        if (fnmatch(chosen[i], name, 0) == 0)
            return !tuning_has(name); /* or the environment has given it already */
    return false;
}

/* All chosen variables are text or whole numbers, so their size tells what they are. */
static bool read_value(const struct tool *tool, int index, MPI_Datatype type, char *text)
{
    MPI_T_cvar_handle handle;
    MPI_Count size = 0;
    int count = 0;
    union {
        char text[LONGEST_TEXT + 1];
        int small;
        long long large;
    } value = {0};
    if (mpi.Type_size_x(type, &size) != MPI_SUCCESS ||
        tool->cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return false;
    bool is_read = count * size <= LONGEST_TEXT && tool->cvar_read(handle, &value) == MPI_SUCCESS;
    tool->cvar_handle_free(&handle);
    if (size == 1 && count > 1)
        snprintf(text, VALUE_BYTES, "%.*s", VALUE_BYTES - 1, value.text);
    else
        snprintf(text, VALUE_BYTES, "%lld",
                 size == 1             ? value.text[0]
                 : size == sizeof(int) ? value.small
                                       : value.large);
    return is_read;
}

void variables_describe(struct json *json)
{
    struct tool tool;
    int total = 0, written = 0;
    if (!open_tool(&tool) || tool.cvar_get_num(&total) != MPI_SUCCESS) {
        debug("MPI's tool interface does not open");
        return;
    }
    for (int index = 0; index < total && written < MOST_VARIABLES; index++) {
        char name[NAME_BYTES] = "", value[VALUE_BYTES];
        int name_room = sizeof name, no_room = 0, verbosity, binding, scope;
        MPI_Datatype type;
        MPI_T_enum choices;
        if (tool.cvar_get_info(index, name, &name_room, &verbosity, &type, &choices, NULL, &no_room,
                               &binding, &scope) == MPI_SUCCESS &&
            binding == MPI_T_BIND_NO_OBJECT && is_chosen(name) &&
            read_value(&tool, index, type, value)) {
            json_text(json, name, value);
            written++;
        }
    }
}
