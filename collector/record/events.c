#include "collector/record/events.h"

#include "collector/common/debug.h"
#include "collector/common/loaded.h"
#include "collector/common/system.h"
#include "collector/record/process_state.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int event_open_term(const struct perf_event_attr *term, pid_t thread)
{
    return descriptor_lift(
        (int)syscall(SYS_perf_event_open, term, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

static bool apply(char operation, int64_t *left, int64_t right)
{
    switch (operation) {
    case '+':
        return !__builtin_add_overflow(*left, right, left);
    case '-':
        return !__builtin_sub_overflow(*left, right, left);
    case '*':
        return !__builtin_mul_overflow(*left, right, left);
    case '/':
        *left = right > 0 ? *left / right : 0;
        return right > 0;
    default:
        return false;
    }
}

bool event_evaluate(const struct event *event, const uint64_t *counts, uint64_t *value)
{
    char formula[FORMULA_BYTES];
    int64_t stack[FORMULA_BYTES / 2];
    size_t depth = 0;
    snprintf(formula, sizeof formula, "%s", event->formula);
    for (char *rest = formula, *token; (token = strsep(&rest, "|")) && *token;) {
        int term = token[0] == 'N' ? number_of(token + 1) : -1, constant = number_of(token);
        if (term >= 0 && (unsigned)term < event->term_count)
            stack[depth++] = (int64_t)counts[term];
        else if (constant >= 0)
            stack[depth++] = constant;
        else if (depth >= 2 && apply(token[0], &stack[depth - 2], stack[depth - 1]))
            depth--;
        else
            return false;
    }
    *value = depth == 1 && stack[0] > 0 ? (uint64_t)stack[0] : 0;
    return depth == 1;
}

void papi_library_name(char name[PAPI_NAME_BYTES], unsigned char major, unsigned char minor)
{
    enum { FIRST_WITH_MINOR = 6 };
    snprintf(name, PAPI_NAME_BYTES, major < FIRST_WITH_MINOR ? "libpapi.so.%d" : "libpapi.so.%d.%d",
             major, minor);
}

#if __has_include(<papi.h>)

#include <papi.h>

/* Of each line, the first that the machine has. */
static const char *const hardware_events[][4] = {
    {"PAPI_TOT_CYC", "perf::CYCLES"},
    {"PAPI_TOT_INS", "perf::INSTRUCTIONS"},
    {"PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_FP_INS"},
    {"PAPI_L3_TCM", "PAPI_L2_TCM", "perf::CACHE-MISSES"},
};

/* For a machine that counts none of those. */
static const struct {
    const char *name;
    unsigned config;
} software_events[] = {
    {"perf::TASK-CLOCK", PERF_COUNT_SW_TASK_CLOCK},
    {"perf::PAGE-FAULTS", PERF_COUNT_SW_PAGE_FAULTS},
    {"perf::CONTEXT-SWITCHES", PERF_COUNT_SW_CONTEXT_SWITCHES},
};

/* From libpfm, on which PAPI is built, and whose header PAPI does not install. */
enum { PFM_USER = 1 << 3, PFM_FOR_PERF_EVENT = 1 };
struct pfm_request {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

struct papi {
    __typeof__(PAPI_library_init) *library_init;
    __typeof__(PAPI_event_name_to_code) *name_to_code;
    __typeof__(PAPI_get_event_info) *get_event_info;
    __typeof__(PAPI_shutdown) *shutdown;
    int (*encode)(const char *name, int levels, int system, struct pfm_request *request);
};

/* Software events such as context switches happen in the kernel, and hardware events are counted
 * in user mode, as PAPI does. A term that cannot be opened is of no use. */
static bool complete_term(struct perf_event_attr *term)
{
    term->size = sizeof *term;
    term->disabled = true;
    if (term->type == PERF_TYPE_SOFTWARE && (term->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                             term->config == PERF_COUNT_SW_CPU_MIGRATIONS))
        term->exclude_kernel = false;
    int counter = event_open_term(term, 0);
    return counter >= 0 && close(counter) == 0;
}

static struct perf_event_attr kernel_term(unsigned type, unsigned config)
{
    return (struct perf_event_attr){
        .type = type, .config = config, .exclude_kernel = true, .exclude_hv = true};
}

static bool encode_term(const struct papi *papi, const char *name, struct perf_event_attr *term)
{
    *term = (struct perf_event_attr){.size = sizeof *term};
    struct pfm_request request = {.attr = term, .size = sizeof request};
    return papi->encode(name, PFM_USER, PFM_FOR_PERF_EVENT, &request) == 0 && complete_term(term);
}

static bool write_formula(struct event *event, const PAPI_event_info_t *info)
{
    if (strcmp(info->derived, "DERIVED_POSTFIX") == 0)
        return snprintf(event->formula, sizeof event->formula, "%s", info->postfix) < FORMULA_BYTES;
    bool is_sum = strcmp(info->derived, "DERIVED_ADD") == 0;
    for (unsigned term = 1; term < info->count; term++) {
        size_t length = strlen(event->formula);
        snprintf(event->formula + length, sizeof event->formula - length, "N%u|%c|", term,
                 is_sum ? '+' : '-');
    }
    return info->count == 1 || is_sum || strcmp(info->derived, "DERIVED_SUB") == 0;
}

static bool encode(const struct papi *papi, const char *name, struct event *event)
{
    *event = (struct event){.formula = "N0|", .term_count = 1};
    if (snprintf(event->name, sizeof event->name, "%s", name) >= EVENT_NAME_BYTES)
        return false;
    if (strncmp(name, "PAPI_", strlen("PAPI_")) != 0)
        return encode_term(papi, name, &event->terms[0]);
    int preset;
    PAPI_event_info_t info;
    if (papi->name_to_code(event->name, &preset) != PAPI_OK ||
        papi->get_event_info(preset, &info) != PAPI_OK || info.count == 0 ||
        info.count > MOST_TERMS)
        return false;
    event->term_count = info.count;
    for (unsigned term = 0; term < info.count; term++)
        if (!encode_term(papi, info.name[term], &event->terms[term]))
            return false;
    return write_formula(event, &info);
}

static bool is_among(const struct event *events, unsigned count, const char *name)
{
    for (unsigned i = 0; i < count; i++)
        if (strcmp(events[i].name, name) == 0)
            return true;
    return false;
}

static unsigned encode_list(const struct papi *papi, const char *names, struct event *events)
{
    unsigned count = 0;
    char *copy = strdup(names);
    for (char *rest = copy, *name; count < MOST_EVENTS && (name = strsep(&rest, ",; \t"));) {
        if (!*name || is_among(events, count, name))
            continue;
        if (encode(papi, name, &events[count]))
            count++;
        else
            debug("the event %s cannot be counted here", name);
    }
    free(copy);
    return count;
}

static unsigned encode_software(struct event *events)
{
    unsigned count = 0;
    for (size_t i = 0; i < sizeof software_events / sizeof *software_events; i++) {
        struct event *event = &events[count];
        *event = (struct event){.formula = "N0|", .term_count = 1};
        snprintf(event->name, sizeof event->name, "%s", software_events[i].name);
        event->terms[0] = kernel_term(PERF_TYPE_SOFTWARE, software_events[i].config);
        count += complete_term(&event->terms[0]);
    }
    return count;
}

static unsigned encode_defaults(const struct papi *papi, struct event *events)
{
    unsigned count = 0;
    for (size_t line = 0; line < sizeof hardware_events / sizeof *hardware_events; line++)
        for (const char *const *name = hardware_events[line]; *name; name++)
            if (encode(papi, *name, &events[count])) {
                count++;
                break;
            }
    return count > 0 ? count : encode_software(events);
}

static bool program_has_papi(void)
{
    void *library = object_if_loaded("libpapi.");
    if (library)
        dlclose(library);
    return library || dlsym(RTLD_DEFAULT, "PAPI_library_init");
}

/* PAPI works only with the header of its own major and minor version. */
static void *load(struct papi *papi)
{
    char name[PAPI_NAME_BYTES];
    papi_library_name(name, PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library)
        *papi = (struct papi){
            .library_init = dlsym(library, "PAPI_library_init"),
            .name_to_code = dlsym(library, "PAPI_event_name_to_code"),
            .get_event_info = dlsym(library, "PAPI_get_event_info"),
            .shutdown = dlsym(library, "PAPI_shutdown"),
            .encode = dlsym(library, "pfm_get_os_event_encoding"),
        };
    return library;
}

unsigned events_encode(struct event *events, const char *names)
{
    if (program_has_papi()) {
        debug("no events are counted, because the program has PAPI itself");
        dlerror();
        return 0;
    }
    /* Loading PAPI takes several milliseconds, and gains nothing without hardware counters. */
    struct perf_event_attr cycles = kernel_term(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (!names && !complete_term(&cycles))
        return encode_software(events);
    struct process_state state;
    process_state_save(&state);
    struct papi papi = {0};
    void *library = load(&papi);
    unsigned count = 0;
    if (papi.library_init && papi.name_to_code && papi.get_event_info && papi.shutdown &&
        papi.encode && papi.library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT) {
        count = names ? encode_list(&papi, names, events) : encode_defaults(&papi, events);
        papi.shutdown();
    } else {
        debug("no events are counted, because PAPI %s", library ? "does not start" : "is missing");
    }
    process_state_restore(&state);
    if (library)
        dlclose(library);
    dlerror();
    return count;
}

#else

unsigned events_encode(struct event *events, const char *names)
{
    (void)events;
    (void)names;
    debug("no events are counted, because the collector was built without papi.h");
    return 0;
}

#endif
