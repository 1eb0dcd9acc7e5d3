#include "reports/mail/letter.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { MOST_TOLD = 3 };
/* A finding this many times smaller than the first would only distract from it. */
enum { DWARFED = 100 };

const char *letter_state_name(enum letter_state state)
{
    static const char *const names[LETTER_STATES] = {
        [LETTER_QUEUED] = "queued",       [LETTER_SENDING] = "sending",
        [LETTER_SENT] = "sent",           [LETTER_REFUSED] = "refused",
        [LETTER_UNCERTAIN] = "uncertain", [LETTER_DROPPED] = "dropped",
        [LETTER_WRITTEN] = "written"};
    return names[state];
}

/* Small trial runs after it prove nothing, so the later runs must weigh as much as the last one. */
bool letter_topic_is_fixed(const struct portfolio *portfolio, const struct topic *topic,
                           const struct letter_policy *policy)
{
    const struct usage *then = &topic->newest.usage;
    return policy->fixed_after > 0 && portfolio->usage.runs - then->runs >= policy->fixed_after &&
           portfolio->usage.core_hours - then->core_hours >= topic->newest.core_hours;
}

static void add_point(struct letter *letter, const struct portfolio *portfolio,
                      const struct topic *topic)
{
    *MEM_APPEND(letter->points, letter->point_count) = (struct point){
        .rule = topic->rule,
        .app = mem_strdup(portfolio->app),
        .core_hours = topic->core_hours,
        .share = survey_share(topic->core_hours, topic->held_core_hours, &portfolio->usage),
        .mpi_fraction = usage_mpi_fraction(&portfolio->usage),
        .newest_run = (int64_t)topic->newest.started,
        .portfolio = portfolio,
        .topic = topic};
}

static int by_stake(const void *a, const void *b)
{
    const struct point *left = a;
    const struct point *right = b;
    if (left->core_hours != right->core_hours)
        return left->core_hours < right->core_hours ? 1 : -1;
    return left->rule != right->rule ? (int)(left->rule - right->rule)
                                     : strcmp(left->app, right->app);
}

/* Returns whether any topic was left out because the user has heard of it. */
static bool gather_points(struct letter *letter, const struct letter_policy *policy,
                          const struct cooling cooling[RULE_COUNT])
{
    bool heard = false;
    for (size_t i = 0; i < letter->account->portfolio_count; i++) {
        const struct portfolio *portfolio = letter->account->portfolios[i];
        for (size_t t = 0; t < portfolio->topic_count; t++) {
            const struct topic *topic = &portfolio->topics[t];
            const struct cooling *last = &cooling[topic->rule - rules];
            if (last->active || topic->newest.started <= (double)last->newest_run)
                heard = true;
            else if (!letter_topic_is_fixed(portfolio, topic, policy))
                add_point(letter, portfolio, topic);
        }
    }
    return heard;
}

enum letter_verdict letter_choose(struct letter *letter, const struct letter_policy *policy,
                                  const struct cooling cooling[RULE_COUNT])
{
    bool heard = gather_points(letter, policy, cooling);
    if (!letter->point_count)
        return heard ? VERDICT_TOLD_ALREADY : VERDICT_NO_FINDING;
    qsort(letter->points, letter->point_count, sizeof *letter->points, by_stake);
    while (letter->told < letter->point_count && letter->told < MOST_TOLD &&
           letter->points[letter->told].core_hours * DWARFED >= letter->points[0].core_hours)
        letter->core_hours += letter->points[letter->told++].core_hours;
    /* Findings may cover the same time, so their sum can pass all that the user ran. */
    letter->core_hours = fmin(
        letter->core_hours, fmax(letter->account->usage.core_hours, letter->points[0].core_hours));
    if (letter->core_hours >= policy->min_core_hours)
        return VERDICT_LETTER;
    return heard ? VERDICT_TOLD_ALREADY : VERDICT_TOO_SMALL;
}

void letter_set_state(struct letter *letter, enum letter_state state, const char *trouble)
{
    letter->state = state;
    free(letter->trouble);
    letter->trouble = mem_strdup(trouble);
}

void letter_free(struct letter *letter)
{
    for (size_t i = 0; i < letter->point_count; i++)
        free(letter->points[i].app);
    free(letter->points);
    free(letter->user);
    free(letter->address);
    free(letter->trouble);
    wording_free(&letter->wording);
}

void letters_free(struct letters *letters)
{
    for (size_t i = 0; i < letters->count; i++)
        letter_free(&letters->items[i]);
    free(letters->items);
    *letters = (struct letters){0};
}
