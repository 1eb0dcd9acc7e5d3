#include "reports/mail/digest.h"

#include "base/format.h"
#include "base/memory.h"
#include "reports/page.h"

enum { LARGEST_SAVINGS = 10 };

/* Advice has helped if it is down to this part of what was at stake, */
static const double remaining_part = 0.5;
/* and the time in MPI has fallen by this part of it, rather than moved to another finding. */
static const double saved_part = 0.25;

enum outcome { IMPROVED, MOVED, UNCHANGED, OUTCOMES };

static const char *const outcome_names[OUTCOMES] = {"improved", "gone, but as much MPI",
                                                    "not improved"};

/* The table for both formats, or null if it has no rows. */
static json_t *take_table(struct table *table)
{
    struct text text = {0};
    table_render(&text, table, TABLE_TEXT);
    json_t *value = !table_rows(table) ? json_null()
                                       : json_pack("{so so}", "text", template_markup(text.data),
                                                   "html", page_table(table, SIZE_MAX));
    text_free(&text);
    table_free(table);
    return value;
}

static void add_finding_columns(struct table *table)
{
    table_add_column(table, "user", UNIT_PLAIN);
    table_add_column(table, "application", UNIT_PLAIN);
    table_add_column(table, "finding", UNIT_PLAIN);
}

static void add_finding_cells(struct table *table, const char *user, const char *app,
                              const struct rule *rule)
{
    table_add_text(table, user);
    table_add_text(table, app);
    table_add_text(table, rule->name);
}

static bool was_delivered(const struct letter *letter)
{
    return letter->state == LETTER_SENT || letter->state == LETTER_WRITTEN;
}

static json_t *told_table(const struct letters *letters)
{
    struct table table = {0};
    add_finding_columns(&table);
    table_add_column(&table, "core-hours", UNIT_NUMBER);
    for (const struct letter *at = letters->items; at < letters->items + letters->count; at++) {
        for (size_t i = 0; was_delivered(at) && i < at->told; i++) {
            add_finding_cells(&table, at->user, at->points[i].app, at->points[i].rule);
            table_add_real(&table, advice_shown_stake(at->points[i].core_hours));
        }
    }
    return take_table(&table);
}

static json_t *failure_table(const struct letters *letters)
{
    static const char *const fates[LETTER_STATES] = {[LETTER_QUEUED] = "to be retried",
                                                     [LETTER_SENDING] = "may have arrived",
                                                     [LETTER_REFUSED] = "refused",
                                                     [LETTER_UNCERTAIN] = "may have arrived",
                                                     [LETTER_DROPPED] = "not sent"};
    struct table table = {0};
    table_add_column(&table, "user", UNIT_PLAIN);
    table_add_column(&table, "address", UNIT_PLAIN);
    table_add_column(&table, "outcome", UNIT_PLAIN);
    table_add_column(&table, "why", UNIT_PLAIN);
    for (const struct letter *at = letters->items; at < letters->items + letters->count; at++) {
        if (!at->trouble)
            continue;
        table_add_text(&table, at->user);
        table_add_text(&table, at->address);
        table_add_text(&table, fates[at->state]);
        table_add_text(&table, at->trouble);
    }
    return take_table(&table);
}

struct saving {
    const char *user, *app;
    const struct topic *topic;
};

static void rank_saving(struct saving largest[LARGEST_SAVINGS], struct saving saving)
{
    for (size_t i = 0; i < LARGEST_SAVINGS && saving.topic; i++) {
        if (!largest[i].topic || largest[i].topic->core_hours < saving.topic->core_hours) {
            struct saving displaced = largest[i];
            largest[i] = saving;
            saving = displaced;
        }
    }
}

/* Over all users, whether or not they got mail. */
static json_t *savings_table(const struct digest *digest)
{
    struct saving largest[LARGEST_SAVINGS] = {0};
    for (size_t i = 0; i < digest->survey->accounts.count; i++) {
        const struct account *account = map_value_at(&digest->survey->accounts, i);
        for (size_t p = 0; p < account->portfolio_count; p++) {
            const struct portfolio *portfolio = account->portfolios[p];
            for (size_t t = 0; t < portfolio->topic_count; t++)
                if (!letter_topic_is_fixed(portfolio, &portfolio->topics[t], digest->policy))
                    rank_saving(largest, (struct saving){account->user, portfolio->app,
                                                         &portfolio->topics[t]});
        }
    }
    struct table table = {0};
    add_finding_columns(&table);
    table_add_column(&table, "runs", UNIT_COUNT);
    table_add_column(&table, "core-hours", UNIT_NUMBER);
    for (size_t i = 0; i < LARGEST_SAVINGS && largest[i].topic; i++) {
        add_finding_cells(&table, largest[i].user, largest[i].app, largest[i].topic->rule);
        table_add_integer(&table, largest[i].topic->runs);
        table_add_real(&table, advice_shown_stake(largest[i].topic->core_hours));
    }
    return take_table(&table);
}

static double share_since(const struct precedent *precedent)
{
    return survey_share(precedent->core_hours_since, precedent->held_core_hours_since,
                        &precedent->since);
}

static enum outcome outcome_of(const struct precedent *precedent)
{
    if (share_since(precedent) > remaining_part * precedent->share)
        return UNCHANGED;
    double saved = precedent->mpi_fraction - usage_mpi_fraction(&precedent->since);
    bool about_mpi_time = precedent->rule->kind != RULE_SETUP;
    return !about_mpi_time || saved >= saved_part * precedent->share ? IMPROVED : MOVED;
}

static void add_change(struct table *table, double before, double after)
{
    char *change = mem_printf("%s to %s", format_percent(before).text, format_percent(after).text);
    table_add_text(table, change);
    free(change);
}

static void add_follow_up(struct table *table, const struct precedent *precedent)
{
    add_finding_cells(table, precedent->user, precedent->app, precedent->rule);
    table_add_text(table, format_date(precedent->sent).text);
    add_change(table, precedent->share, share_since(precedent));
    add_change(table, precedent->mpi_fraction, usage_mpi_fraction(&precedent->since));
    table_add_text(table, outcome_names[outcome_of(precedent)]);
}

static json_t *follow_up_values(const struct survey *survey)
{
    struct table table = {0};
    add_finding_columns(&table);
    table_add_column(&table, "told", UNIT_PLAIN);
    table_add_column(&table, "at stake", UNIT_PLAIN);
    table_add_column(&table, "in MPI", UNIT_PLAIN);
    table_add_column(&table, "outcome", UNIT_PLAIN);
    json_int_t improved = 0;
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
        for (size_t i = 0; i < survey->precedent_count; i++) {
            const struct precedent *precedent = &survey->precedents[i];
            if (precedent->since.runs && outcome_of(precedent) == outcome) {
                add_follow_up(&table, precedent);
                improved += outcome == IMPROVED;
            }
        }
    }
    json_int_t judged = (json_int_t)table_rows(&table);
    if (!survey->precedent_count) {
        table_free(&table);
        return json_null();
    }
    return json_pack("{sI sI sI so}", "told", (json_int_t)survey->precedent_count, "judged", judged,
                     "improved", improved, "table", take_table(&table));
}

static void add_counts(json_t *values, const struct digest *digest)
{
    static const char *const verdict_names[VERDICTS] = {[VERDICT_NO_FINDING] = "no_finding",
                                                        [VERDICT_TOO_SMALL] = "too_small",
                                                        [VERDICT_TOLD_ALREADY] = "told_already",
                                                        [VERDICT_OPTED_OUT] = "opted_out"};
    for (enum letter_verdict verdict = 0; verdict < VERDICTS; verdict++)
        if (verdict_names[verdict])
            json_object_set_new(values, verdict_names[verdict],
                                json_integer(digest->verdicts[verdict]));
    json_int_t delivered = 0;
    json_int_t failed = 0;
    for (size_t i = 0; i < digest->letters->count; i++) {
        delivered += was_delivered(&digest->letters->items[i]);
        failed += digest->letters->items[i].trouble != NULL;
    }
    json_object_set_new(values, "messages", json_integer(delivered));
    json_object_set_new(values, "failed", failed ? json_integer(failed) : json_null());
    json_object_set_new(values, "held_back",
                        digest->held_back ? json_integer(digest->held_back) : json_null());
}

json_t *digest_values(json_t *common, const struct digest *digest)
{
    const struct survey *survey = digest->survey;
    json_t *values = json_copy(common);
    add_counts(values, digest);
    json_object_set_new(values, "trial", json_boolean(digest->is_trial));
    json_object_set_new(values, "synthetic", json_boolean(survey->synthetic));
    json_object_set_new(values, "users", json_integer((json_int_t)survey->accounts.count));
    json_object_set_new(values, "runs", json_integer(survey->usage.runs));
    json_object_set_new(values, "core_hours", template_number(survey->usage.core_hours));
    json_object_set_new(values, "min_core_hours", template_number(digest->policy->min_core_hours));
    json_object_set_new(values, "told", told_table(digest->letters));
    json_object_set_new(values, "failures", failure_table(digest->letters));
    json_object_set_new(values, "savings", savings_table(digest));
    json_object_set_new(values, "follow_up", follow_up_values(survey));
    return values;
}
