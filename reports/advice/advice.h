/* What a run's numbers say that its owner could do better. The rules are a table, in rules.c; the
 * terminal view, the page and the mail all ask this module, so they never disagree.
 *
 * A wrong finding costs more than a missed one: where a rule cannot tell, it says nothing. */
#pragma once

#include "base/config.h"
#include "base/format.h"
#include "base/text.h"
#include "db/run.h"

/* The settings of the section [advice], under the same names; advice.c lists them. */
struct advice_limits {
    double min_seconds, min_share;
    double load_balance, waiting, jitter, serial_share;
    double efficiency, efficiency_gain;
    double barrier_share;
    double tiny_allreduce_bytes, tiny_allreduce_share;
    double large_allreduce_bytes, large_allreduce_share;
    double small_send_bytes, small_send_rate, blocking_share;
    double eager_limit, eager_factor;
    double many_nodes, small_alltoall_bytes, large_bcast_bytes, off_node_share;
    double polls_per_message, communicator_share;
    double cores_used;
    double history, regression_runs, regression_share, regression_slowdown;
    const char *spare_core_partitions; /* the configuration keeps it */
    unsigned disabled;                 /* a bit for each row of `rules` */
};

int advice_read_limits(struct advice_limits *limits, const struct config *config,
                       struct error *err);

/* Fetches a run's detail when a rule first needs it, so that most of it is never read. */
struct detail_source {
    void (*fetch_calls)(struct detail_source *source);
    void (*fetch_sizes)(struct detail_source *source, size_t call);
};

/* A run, and what is known around it. */
struct subject {
    const struct run *run;
    const struct advice_limits *limits;
    const struct track *track;    /* the user's earlier runs of the program, or NULL */
    double job_cores;             /* of a job that did little but this run; else NaN */
    struct detail_source *source; /* NULL if the run has all its calls and sizes */
};

/* RULE_COUNT is the number of rows in rules.c. */
enum { RULE_COUNT = 17, MOST_FIGURES = 6 };

struct figure {
    double value;
    struct formatted (*format)(double value);
};

/* A plain value: it points to nothing of the run's. */
struct finding {
    const struct rule *rule;
    const char *evidence, *step; /* "{1}" stands for the first figure */
    struct figure figures[MOST_FIGURES];
    double share;      /* at stake, of the core-hours that the run held: an upper bound */
    double core_hours; /* the same in core-hours; NaN if the run's are not known */
    double cpu_share;  /* of the ranks' time, if so low that it casts doubt on this; else NaN */
};

enum rule_kind {
    RULE_LATE_RANKS, /* only the first of these that holds is a finding */
    RULE_BLAMES_MPI, /* silent where late ranks may explain the time */
    RULE_MPI_TIME,   /* about time in MPI, whatever its cause */
    RULE_SETUP       /* about how the run was started; the only kind for a run of one rank */
};

struct rule {
    const char *name; /* for advice.disable and the mail history */
    /* Fills the figures and the share. It may choose other words than the rule's. */
    bool (*judge)(const struct subject *subject, struct finding *finding);
    const char *title, *evidence, *step;
    enum rule_kind kind;
    bool needs_source; /* the step is a change to the program */
};

extern const struct rule rules[RULE_COUNT];

/* NULL if there is none. */
const struct rule *rule_find(const char *name);

struct advice {
    struct finding findings[RULE_COUNT]; /* the most at stake first; they may overlap */
    size_t count;
};

/* Why the run can give no advice, to follow "because"; NULL if it can. */
const char *advice_withheld(const struct run *run, const struct advice_limits *limits);

void advice_judge(const struct subject *subject, struct advice *advice);

/* Whole sentences, free of users' text. The caller frees them. */
char *finding_evidence(const struct finding *finding);
char *finding_step(const struct finding *finding);

/* Core-hours at stake as they are shown: a speck is raised to a number that can be read, which is
 * an upper bound all the same. */
double advice_shown_stake(double core_hours);

/* The share of the run that this much of its time in MPI makes up. */
double run_share(const struct run *run, double seconds);

static inline bool function_sends(const struct function *function)
{
    return function->role == ROLE_SEND || function->role == ROLE_SENDRECV;
}
