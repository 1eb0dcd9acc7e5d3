/* A run against the user's earlier runs of the program. */
#include "advice/rule.h"

/* A run on far fewer ranks, or a far shorter one, was a trial and says little of this problem. */
enum { LARGEST_STEP_DOWN = 8, LARGEST_SHORTENING = 20 };

bool check_regression(const struct rule_input *input, struct finding *finding)
{
    const struct run *run = input->run;
    struct run_layout layout = run_layout_of(run);
    const struct baseline_size *usual = baseline_find_size(input->baseline, &layout);
    if (!baseline_is_regression(usual, run, input->limits))
        return false;
    double usual_fraction = usual->mpi_fraction / usual->runs;
    finding->share = 1 - (1 - run->mpi_fraction) / (1 - usual_fraction);
    finding_cite(finding, format_seconds, run->seconds);
    finding_cite(finding, format_percent, run->mpi_fraction);
    finding_cite(finding, format_count, usual->runs);
    finding_cite(finding, format_seconds, usual->seconds / usual->runs);
    finding_cite(finding, format_percent, usual_fraction);
    return true;
}

static double efficiency_of(const struct baseline_size *size)
{
    return size->efficiency / size->runs;
}

/* One rank does not communicate, so its efficiency is no evidence. */
static bool is_smaller_twin(const struct baseline_size *size, const struct run_layout *layout,
                            double seconds)
{
    return size->layout.ranks > 1 && size->layout.ranks < layout->ranks &&
           size->layout.ranks * LARGEST_STEP_DOWN >= layout->ranks &&
           size->layout.partition == layout->partition &&
           size->seconds / size->runs * LARGEST_SHORTENING >= seconds;
}

/* The most ranks that are efficient enough; failing that, the most efficient. */
static bool is_better_choice(const struct baseline_size *size, const struct baseline_size *best,
                             double enough)
{
    if (efficiency_of(size) >= enough && efficiency_of(best) >= enough)
        return size->layout.ranks > best->layout.ranks;
    return efficiency_of(size) > efficiency_of(best);
}

bool check_scaling(const struct rule_input *input, struct finding *finding)
{
    const struct run *run = input->run;
    const struct advice_limits *limits = input->limits;
    if (!input->baseline || !(run->communication_efficiency < limits->efficiency))
        return false;
    struct run_layout layout = run_layout_of(run);
    const struct baseline_size *best = NULL;
    for (size_t i = 0; i < input->baseline->size_count; i++) {
        const struct baseline_size *size = &input->baseline->sizes[i];
        if (is_smaller_twin(size, &layout, run->seconds) &&
            efficiency_of(size) >= run->communication_efficiency + limits->efficiency_gain &&
            (!best || is_better_choice(size, best, limits->efficiency)))
            best = size;
    }
    if (!best)
        return false;
    finding->share = 1 - run->communication_efficiency / efficiency_of(best);
    finding_cite(finding, format_ratio, run->communication_efficiency);
    finding_cite(finding, format_count, (double)run->ranks);
    finding_cite(finding, format_ratio, efficiency_of(best));
    finding_cite(finding, format_count, (double)best->layout.ranks);
    return true;
}
