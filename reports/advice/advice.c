/* Takes a run through the rules, and puts the findings into words. */
#include "reports/advice/advice.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "reports/advice/judges.h"

#define LIMIT(name)                                                                                \
    {                                                                                              \
        "advice." #name, offsetof(struct advice_limits, name)                                      \
    }

static const struct {
    const char *key;
    size_t offset;
} limit_keys[] = {LIMIT(min_seconds),
                  LIMIT(min_share),
                  LIMIT(load_balance),
                  LIMIT(waiting),
                  LIMIT(jitter),
                  LIMIT(serial_share),
                  LIMIT(efficiency),
                  LIMIT(efficiency_gain),
                  LIMIT(barrier_share),
                  LIMIT(tiny_allreduce_bytes),
                  LIMIT(tiny_allreduce_share),
                  LIMIT(large_allreduce_bytes),
                  LIMIT(large_allreduce_share),
                  LIMIT(small_send_bytes),
                  LIMIT(small_send_rate),
                  LIMIT(blocking_share),
                  LIMIT(eager_factor),
                  LIMIT(many_nodes),
                  LIMIT(small_alltoall_bytes),
                  LIMIT(large_bcast_bytes),
                  LIMIT(off_node_share),
                  LIMIT(polls_per_message),
                  LIMIT(communicator_share),
                  LIMIT(cores_used),
                  LIMIT(history),
                  LIMIT(regression_runs),
                  LIMIT(regression_share),
                  LIMIT(regression_slowdown),
                  {"site.eager_limit", offsetof(struct advice_limits, eager_limit)}};

static const struct {
    enum run_flag flag;
    const char *reason;
} flag_reasons[] = {
    {RUN_ABORTED, "the run is partial: a rank called MPI_Abort"},
    {RUN_EXITED, "the run is partial: a rank exited without finalising MPI"},
    {RUN_PAUSED, "the program paused measuring with MPI_Pcontrol"},
    {RUN_PROGRESS_THREAD, "a thread did little but sit in MPI, which inflates the time in MPI"},
    {RUN_OTHER_TOOL, "another MPI tool was loaded, and its own calls are counted too"},
    {RUN_INCOMPLETE, "the collector ran out of room, so some counts are too low"},
    {RUN_INEXACT_RECEIVES, "the size of some receives could not be seen"},
    {RUN_PRUNED, "the run's detail was pruned from the database"}};

const struct rule *rule_find(const char *name)
{
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++)
        if (strcmp(rule->name, name) == 0)
            return rule;
    return NULL;
}

static int disable_rule(struct advice_limits *limits, const char *name, struct error *err)
{
    const struct rule *rule = rule_find(name);
    if (rule) {
        limits->disabled |= 1U << (rule - rules);
        return 0;
    }
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < RULE_COUNT; i++)
        suggest_consider(&suggestion, rules[i].name);
    return error_set(err, "advice.disable: there is no rule '%s'%s", name, suggestion.hint);
}

int advice_read_limits(struct advice_limits *limits, const struct config *config, struct error *err)
{
    *limits = (struct advice_limits){.spare_core_partitions =
                                         config_text(config, "advice.spare_core_partitions")};
    for (size_t i = 0; i < COUNT_OF(limit_keys); i++) {
        double value = config_number(config, limit_keys[i].key);
        memcpy((char *)limits + limit_keys[i].offset, &value, sizeof value);
    }
    char *names = mem_strdup(config_text(config, "advice.disable"));
    char *rest = names;
    int result = 0;
    for (const char *name; result == 0 && (name = strsep(&rest, ", \t"));)
        if (name[0])
            result = disable_rule(limits, name, err);
    free(names);
    return result;
}

const char *advice_withheld(const struct run *run, const struct advice_limits *limits)
{
    for (size_t i = 0; i < COUNT_OF(flag_reasons); i++)
        if (run->flags & flag_reasons[i].flag)
            return flag_reasons[i].reason;
    if (!run->complete)
        return "the run is partial: not every rank is known to have finished";
    if (run->seconds < limits->min_seconds || isnan(run->mpi_fraction))
        return "the run is too short to judge";
    return NULL;
}

double advice_shown_stake(double core_hours)
{
    static const double least = 0.0001;
    return fmax(core_hours, least);
}

double run_share(const struct run *run, double seconds)
{
    return run->mpi_seconds > 0 ? run->mpi_fraction * seconds / run->mpi_seconds : 0;
}

static void insert_by_stake(struct advice *advice, const struct finding *finding)
{
    size_t place = advice->count++;
    for (; place && advice->findings[place - 1].share < finding->share; place--)
        advice->findings[place] = advice->findings[place - 1];
    advice->findings[place] = *finding;
}

static bool applies(const struct rule *rule, const struct run *run, double late_share)
{
    if (run->ranks < 2)
        return rule->kind == RULE_SETUP;
    return rule->kind != RULE_LATE_RANKS || late_share == 0;
}

/* MPI spins while it waits. So ranks with less CPU time than time in MPI have most likely had to
 * share their cores, and then every call takes long. */
static bool spun_less_than(const struct run *run, double part)
{
    return run->cpu_seconds < part * (run->collective_seconds + run->p2p_seconds);
}

/* All the waiting for late ranks may lie in the calls that a finding blames. It stands only if what
 * is left is beyond doubt the larger matter, and then only that is at stake. On shared cores, what
 * is left is the late rank's wait for a core. */
static bool outlasts_waiting(struct finding *finding, double late_share,
                             const struct subject *subject)
{
    static const double undisturbed = 0.9;
    finding->share -= late_share;
    return finding->share > late_share + subject->limits->min_share &&
           !spun_less_than(subject->run, undisturbed);
}

static double doubtful_cpu_share(const struct run *run)
{
    static const double least_on_cpu = 0.6;
    return spun_less_than(run, least_on_cpu)
               ? run->cpu_seconds / ((double)run->ranks * run->seconds)
               : NAN;
}

void advice_judge(const struct subject *subject, struct advice *advice)
{
    advice->count = 0;
    if (advice_withheld(subject->run, subject->limits))
        return;
    double late_share = 0;
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        struct finding finding = {rule, rule->evidence, rule->step, .core_hours = NAN,
                                  .cpu_share = NAN};
        if (!applies(rule, subject->run, late_share) || !rule->judge(subject, &finding))
            continue;
        if (rule->kind == RULE_BLAMES_MPI && late_share > 0 &&
            !outlasts_waiting(&finding, late_share, subject))
            continue;
        if (rule->kind != RULE_SETUP)
            finding.cpu_share = doubtful_cpu_share(subject->run);
        /* A disabled rule still silences: the time is no more MPI's fault for that. */
        if (rule->kind == RULE_LATE_RANKS)
            late_share = finding.share;
        if (isnan(finding.core_hours))
            finding.core_hours = finding.share * subject->run->core_hours;
        if (!(subject->limits->disabled & 1U << (rule - rules)))
            insert_by_stake(advice, &finding);
    }
}

struct formatted format_calls(double count)
{
    struct formatted result = format_count(count);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, " call%s",
             round(count) == 1 ? "" : "s");
    return result;
}

static char *fill_in(const char *words, const struct finding *finding)
{
    struct text out = {0};
    for (const char *mark; (mark = strchr(words, '{')); words = strchr(mark, '}') + 1) {
        const struct figure *figure = &finding->figures[mark[1] - '1'];
        text_add_bytes(&out, words, (size_t)(mark - words));
        text_add(&out, figure->format(figure->value).text);
    }
    text_add(&out, words);
    return text_take(&out);
}

char *finding_evidence(const struct finding *finding)
{
    char *evidence = fill_in(finding->evidence, finding);
    if (isnan(finding->cpu_share))
        return evidence;
    char *doubted = mem_printf("%s But the ranks were on a CPU for only %s of the time: if they "
                               "shared cores, mend that first.",
                               evidence, format_percent(finding->cpu_share).text);
    free(evidence);
    return doubted;
}

char *finding_step(const struct finding *finding)
{
    return fill_in(finding->step, finding);
}
