/* What the rules found in a period, summed for each user and application. It counts only runs that
 * can give advice. */
#pragma once

#include "base/map.h"
#include "db/db.h"
#include "reports/advice/advice.h"

struct usage {
    int64_t runs;
    double core_hours, mpi_core_hours;
};

/* The share of the core-hours that went on MPI; NaN if there are none. */
double usage_mpi_fraction(const struct usage *usage);

/* A job, or a run outside any. */
struct citation {
    char *id;
    bool is_job;
    double core_hours; /* at stake */
};

enum { MOST_CITATIONS = 5 };

/* One rule's findings in one user's runs of one application. */
struct topic {
    const struct rule *rule;
    int64_t runs;
    double core_hours;                         /* at stake */
    double held_core_hours;                    /* all that those runs held, idle cores included */
    struct citation citations[MOST_CITATIONS]; /* the most at stake first; unused ones have no id */
    bool has_more_citations;

    struct {
        struct finding finding;
        struct citation citation;
        double started, seconds, ranks;
    } example; /* the run with the most at stake */

    struct {
        double started, core_hours;
        struct usage usage; /* of the portfolio, up to and with this run */
    } newest;
};

/* One user's runs of one application. */
struct portfolio {
    char *app;
    size_t app_number;
    bool identified; /* by a pattern */
    bool is_script;
    struct usage usage;
    struct topic *topics;
    size_t topic_count;
    struct precedent **precedents;
    size_t precedent_count;
};

struct account {
    char *user;
    struct usage usage;
    bool synthetic;
    struct portfolio **portfolios;
    size_t portfolio_count;
};

/* Advice that was sent earlier, and how the runs that started after it went. */
struct precedent {
    char *user, *app;
    const struct rule *rule;
    int64_t sent;
    double share, mpi_fraction; /* when it was sent */
    struct usage since;
    double core_hours_since, held_core_hours_since; /* as in a topic */
};

/* Fill in the first three lines, and leave the rest zero. */
struct survey {
    int64_t from, to;
    struct precedent *precedents; /* the survey frees them */
    size_t precedent_count;

    struct map accounts; /* of struct account */
    struct map portfolios, apps, precedents_by_name;
    struct usage usage;
    bool synthetic;
};

int survey_run(struct survey *survey, struct db *db, const struct advice_limits *limits,
               struct error *err);
void survey_free(struct survey *survey);

/* The share of an application's core-hours that is at stake. */
double survey_share(double core_hours, double held_core_hours, const struct usage *usage);

/* How the others who ran the application did. Each counts once, so that no one's runs show through.
 */
struct peers {
    int64_t users;
    double mpi_fraction;
};

/* False if they are too few to stay unknown, or if the name says nothing of the program. */
bool survey_peers(const struct survey *survey, const struct portfolio *portfolio,
                  struct peers *peers);
