#include "reports/mail/survey.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "reports/advice/scan.h"

enum { LEAST_PEERS = 5 };

static const char *const generic_names[] = {"a.out", "main", "run", "test", "python", "python3"};

struct app_total {
    int64_t users;
    double mpi_fractions; /* summed over the users */
};

struct precedent_list {
    struct precedent **items;
    size_t count;
};

double usage_mpi_fraction(const struct usage *usage)
{
    return usage->core_hours > 0 ? usage->mpi_core_hours / usage->core_hours : NAN;
}

double survey_share(double core_hours, double held_core_hours, const struct usage *usage)
{
    return core_hours / fmax(held_core_hours, usage->core_hours);
}

static void add_usage(struct usage *usage, const struct run *run)
{
    usage->runs++;
    usage->core_hours += run->core_hours;
    usage->mpi_core_hours += run->core_hours * run->mpi_fraction;
}

static struct precedent_list *precedents_of(struct survey *survey, const char *user,
                                            const char *app, bool add)
{
    struct text key = {0};
    text_add_bytes(&key, user, strlen(user) + 1);
    text_add(&key, app);
    struct precedent_list *list =
        add ? map_add(&survey->precedents_by_name, key.data, key.length, NULL)
            : map_find(&survey->precedents_by_name, key.data, key.length);
    text_free(&key);
    return list;
}

static struct portfolio *portfolio_of(struct survey *survey, struct account *account,
                                      const struct scanned *scanned)
{
    int64_t key[] = {scanned->user_row, (int64_t)scanned->app_number};
    bool added;
    struct portfolio *portfolio = map_add(&survey->portfolios, key, sizeof key, &added);
    if (!added)
        return portfolio;
    portfolio->app = mem_strdup(scanned->subject.run->app);
    portfolio->app_number = scanned->app_number;
    portfolio->identified = scanned->identified;
    portfolio->is_script = scanned->subject.run->script[0] != '\0';
    const struct precedent_list *list = precedents_of(survey, account->user, portfolio->app, false);
    if (list) {
        portfolio->precedents = list->items;
        portfolio->precedent_count = list->count;
    }
    *MEM_APPEND(account->portfolios, account->portfolio_count) = portfolio;
    return portfolio;
}

static struct topic *topic_of(struct portfolio *portfolio, const struct rule *rule)
{
    for (size_t i = 0; i < portfolio->topic_count; i++)
        if (portfolio->topics[i].rule == rule)
            return &portfolio->topics[i];
    /* Most have one topic or two, and there are many portfolios: so no room to spare. */
    portfolio->topics =
        mem_resize(portfolio->topics, portfolio->topic_count + 1, sizeof(struct topic));
    portfolio->topics[portfolio->topic_count] = (struct topic){.rule = rule};
    return &portfolio->topics[portfolio->topic_count++];
}

static const char *id_of(const struct run *run)
{
    return run->job_id ? run->job_id : run->id;
}

static void set_citation(struct citation *citation, const struct run *run, double core_hours)
{
    free(citation->id);
    *citation = (struct citation){mem_strdup(id_of(run)), run->job_id != NULL, core_hours};
}

static void cite(struct topic *topic, const struct run *run, double core_hours)
{
    struct citation *list = topic->citations;
    size_t place = 0;
    while (place + 1 < MOST_CITATIONS && list[place].id && strcmp(list[place].id, id_of(run)) != 0)
        place++;
    if (list[place].id && strcmp(list[place].id, id_of(run)) == 0) {
        list[place].core_hours += core_hours;
    } else {
        topic->has_more_citations |= list[place].id != NULL;
        if (list[place].id && list[place].core_hours >= core_hours)
            return;
        set_citation(&list[place], run, core_hours);
    }
    for (; place && list[place - 1].core_hours < list[place].core_hours; place--) {
        struct citation larger = list[place];
        list[place] = list[place - 1];
        list[place - 1] = larger;
    }
}

static void add_finding(struct portfolio *portfolio, const struct run *run,
                        const struct finding *finding)
{
    struct topic *topic = topic_of(portfolio, finding->rule);
    topic->runs++;
    topic->core_hours += finding->core_hours;
    topic->held_core_hours += finding->core_hours / finding->share;
    cite(topic, run, finding->core_hours);
    topic->newest.started = run->started;
    topic->newest.core_hours = run->core_hours;
    topic->newest.usage = portfolio->usage;
    if (finding->core_hours > topic->example.finding.core_hours) {
        topic->example.finding = *finding;
        set_citation(&topic->example.citation, run, finding->core_hours);
        topic->example.started = run->started;
        topic->example.seconds = run->seconds;
        topic->example.ranks = (double)run->ranks;
    }
}

static void follow_up(struct precedent *precedent, const struct run *run,
                      const struct advice *advice)
{
    if (run->started < (double)precedent->sent)
        return;
    add_usage(&precedent->since, run);
    for (const struct finding *at = advice->findings; at < advice->findings + advice->count; at++) {
        if (at->rule == precedent->rule && at->core_hours > 0) {
            precedent->core_hours_since += at->core_hours;
            precedent->held_core_hours_since += at->core_hours / at->share;
        }
    }
}

static void visit(void *context, const struct scanned *scanned)
{
    struct survey *survey = context;
    const struct run *run = scanned->subject.run;
    if (!(run->core_hours > 0) || advice_withheld(run, scanned->subject.limits))
        return;
    struct account *account =
        map_add(&survey->accounts, &scanned->user_row, sizeof scanned->user_row, NULL);
    if (!account->user)
        account->user = mem_strdup(run->user);
    struct portfolio *portfolio = portfolio_of(survey, account, scanned);
    add_usage(&survey->usage, run);
    add_usage(&account->usage, run);
    add_usage(&portfolio->usage, run);
    account->synthetic |= (run->flags & RUN_SYNTHETIC) != 0;
    survey->synthetic |= account->synthetic;

    struct advice advice;
    advice_judge(&scanned->subject, &advice);
    for (size_t i = 0; i < advice.count; i++)
        if (advice.findings[i].core_hours > 0)
            add_finding(portfolio, run, &advice.findings[i]);
    for (size_t i = 0; i < portfolio->precedent_count; i++)
        follow_up(portfolio->precedents[i], run, &advice);
}

static void sum_apps(struct survey *survey)
{
    for (size_t i = 0; i < survey->portfolios.count; i++) {
        const struct portfolio *portfolio = map_value_at(&survey->portfolios, i);
        struct app_total *total =
            map_add(&survey->apps, &portfolio->app_number, sizeof portfolio->app_number, NULL);
        total->users++;
        total->mpi_fractions += usage_mpi_fraction(&portfolio->usage);
    }
}

int survey_run(struct survey *survey, struct db *db, const struct advice_limits *limits,
               struct error *err)
{
    survey->accounts = MAP_OF(struct account);
    survey->portfolios = MAP_OF(struct portfolio);
    survey->apps = MAP_OF(struct app_total);
    survey->precedents_by_name = MAP_OF(struct precedent_list);
    for (size_t i = 0; i < survey->precedent_count; i++) {
        struct precedent *precedent = &survey->precedents[i];
        struct precedent_list *list = precedents_of(survey, precedent->user, precedent->app, true);
        *MEM_APPEND(list->items, list->count) = precedent;
    }
    struct scan_request request = {limits, survey->from, survey->to, .visit = visit,
                                   .context = survey};
    int result = db_begin(db, err) < 0 ? -1 : advice_scan(db, &request, err);
    db_rollback(db);
    sum_apps(survey);
    return result;
}

/* Two users' train.py are two programs. */
static bool names_one_program(const struct portfolio *portfolio)
{
    for (size_t i = 0; i < COUNT_OF(generic_names); i++)
        if (strcmp(portfolio->app, generic_names[i]) == 0)
            return false;
    return portfolio->identified || !portfolio->is_script;
}

bool survey_peers(const struct survey *survey, const struct portfolio *portfolio,
                  struct peers *peers)
{
    const struct app_total *total =
        map_find(&survey->apps, &portfolio->app_number, sizeof portfolio->app_number);
    if (total->users - 1 < LEAST_PEERS || !names_one_program(portfolio))
        return false;
    peers->users = total->users - 1;
    peers->mpi_fraction = fmax(total->mpi_fractions - usage_mpi_fraction(&portfolio->usage), 0) /
                          (double)peers->users;
    return true;
}

static void free_portfolio(struct portfolio *portfolio)
{
    for (size_t i = 0; i < portfolio->topic_count; i++) {
        for (size_t place = 0; place < MOST_CITATIONS; place++)
            free(portfolio->topics[i].citations[place].id);
        free(portfolio->topics[i].example.citation.id);
    }
    free(portfolio->topics);
    free(portfolio->app);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->portfolios.count; i++)
        free_portfolio(map_value_at(&survey->portfolios, i));
    for (size_t i = 0; i < survey->accounts.count; i++) {
        struct account *account = map_value_at(&survey->accounts, i);
        free(account->user);
        free(account->portfolios);
    }
    for (size_t i = 0; i < survey->precedents_by_name.count; i++)
        free(((struct precedent_list *)map_value_at(&survey->precedents_by_name, i))->items);
    for (size_t i = 0; i < survey->precedent_count; i++) {
        free(survey->precedents[i].user);
        free(survey->precedents[i].app);
    }
    free(survey->precedents);
    map_free(&survey->accounts);
    map_free(&survey->portfolios);
    map_free(&survey->apps);
    map_free(&survey->precedents_by_name);
}
