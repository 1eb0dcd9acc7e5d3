/* Takes a run through the rules, and puts the findings into words. */
#include "advice/advice.h"

#include <string.h>

#include "base/suggest.h"

const struct rule rules[RULE_COUNT] = {
#define RULE(check, name, kind, needs_source, title, evidence, step)                               \
    {name, check, title, evidence, step, kind, needs_source},
#include "advice/rules.def"
#undef RULE
};

_Static_assert(RULE_COUNT <= 32, "advice_limits.disabled needs more bits");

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
    *limits = advice_thresholds(config);
    const char *disabled = config_text(config, "advice.disable");
    g_auto(GStrv) names = g_strsplit_set(disabled ? disabled : "", ", \t", 0);
    for (char **name = names; *name; name++)
        if (**name && disable_rule(limits, *name, err) < 0)
            return -1;
    return 0;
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

/* MPI keeps a core busy while it waits. So ranks with less CPU time than time in MPI have most
 * likely had to share their cores, and then every call takes long. */
static bool spun_less_than(const struct run *run, double part)
{
    return run->cpu_seconds < part * (run->collective_seconds + run->p2p_seconds);
}

/* The calls in a finding may include all the waiting for late ranks, so that share is subtracted.
 * The finding stays only if the rest is clearly larger than the waiting, and the ranks had their
 * own cores. On shared cores, the rest is time in which the late rank waited for a core. */
static bool exceeds_waiting(struct finding *finding, double late_share,
                            const struct rule_input *input)
{
    static const double undisturbed = 0.9;
    finding->share -= late_share;
    return finding->share > late_share + input->limits->min_share &&
           !spun_less_than(input->run, undisturbed);
}

static double doubtful_cpu_share(const struct run *run)
{
    static const double least_on_cpu = 0.6;
    return spun_less_than(run, least_on_cpu)
               ? run->cpu_seconds / ((double)run->ranks * run->seconds)
               : NAN;
}

void advice_for_run(const struct rule_input *input, struct advice *advice)
{
    advice->count = 0;
    if (advice_withheld(input->run, input->limits))
        return;
    double late_share = 0;
    for (const struct rule *rule = rules; rule < rules + RULE_COUNT; rule++) {
        struct finding finding = {rule, rule->evidence, rule->step, .core_hours = NAN,
                                  .cpu_share = NAN};
        if (!applies(rule, input->run, late_share) || !rule->check(input, &finding))
            continue;
        if (rule->kind == RULE_BLAMES_MPI && late_share > 0 &&
            !exceeds_waiting(&finding, late_share, input))
            continue;
        if (rule->kind != RULE_SETUP)
            finding.cpu_share = doubtful_cpu_share(input->run);
        /* Even if this rule is disabled, the other rules must not blame MPI for the waiting. */
        if (rule->kind == RULE_LATE_RANKS)
            late_share = finding.share;
        if (isnan(finding.core_hours))
            finding.core_hours = finding.share * input->run->core_hours;
        if (!(input->limits->disabled & 1U << (rule - rules)))
            insert_by_stake(advice, &finding);
    }
}

static char *fill_in(const char *words, const struct finding *finding)
{
    GString *out = g_string_new(NULL);
    for (const char *mark; (mark = strchr(words, '{')); words = strchr(mark, '}') + 1) {
        const struct figure *figure = &finding->figures[mark[1] - '1'];
        g_string_append_len(out, words, mark - words);
        g_string_append(out, figure->format(figure->value).text);
    }
    g_string_append(out, words);
    return g_string_free(out, FALSE);
}

char *finding_evidence(const struct finding *finding)
{
    g_autofree char *evidence = fill_in(finding->evidence, finding);
    if (isnan(finding->cpu_share))
        return g_steal_pointer(&evidence);
    return g_strdup_printf("%s But the ranks were on a CPU for only %s of the time: if they "
                           "shared cores, fix that first.",
                           evidence, format_percent(finding->cpu_share).text);
}

char *finding_step(const struct finding *finding)
{
    return fill_in(finding->step, finding);
}
