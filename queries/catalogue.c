#include "queries/catalogue.h"

#include <string.h>

#define RUN_WEIGHTS "runs|core-hours"
#define JOB_WEIGHTS "runs|jobs|core-hours"

/* clang-format off */
#define JOB_VIEWS {                                                                                \
    {"distribution", "jobs", SHAPE_JOB_DISTRIBUTION, TAKES_AT | TAKES_POPULATION,                  \
     .weights = JOB_WEIGHTS},                                                                      \
    {"comparison", "jobs", SHAPE_JOB_COMPARISON, TAKES_POPULATION, .weights = JOB_WEIGHTS},        \
    {"groups", NULL, SHAPE_DISTRIBUTION, TAKES_BY | TAKES_AT | TAKES_POPULATION,                   \
     .weights = JOB_WEIGHTS, .by = "cluster"}}

#define FRACTION_VIEWS(statement) {                                                                \
    {"distribution", statement, SHAPE_DISTRIBUTION, TAKES_BY | TAKES_AT,                           \
     .weights = RUN_WEIGHTS}}

#define FUNCTION_VIEWS {                                                                           \
    {"functions", .takes = TAKES_BY | TAKES_FUNCTION},                                             \
    {"modes", .takes = TAKES_BY | TAKES_FUNCTION}}

const struct question questions[] = {
    {"overview", "How many jobs, runs, users and core-hours, and what share went on MPI?",
     "overview",
     .views = {{"overview", .takes = TAKES_BY, .sideways = true},
               {"runs", .takes = TAKES_BY, .sideways = true}}},

    {"coverage", "How much of the machine's work was profiled, and what is missing?",
     "coverage", .of_jobs = true,
     .views = {{"populations", .by = "reason"},
               {"missing", .takes = TAKES_BY, .by = "reason"}}},

    {"job-size", "How many nodes do jobs have, and are the profiled ones typical?",
     "job-size", JOB_VIEWS, .unit = UNIT_COUNT, .of_jobs = true},

    {"runtime", "How long do jobs take, and are the profiled ones typical?",
     "runtime", JOB_VIEWS, .unit = UNIT_SECONDS, .of_jobs = true},

    {"mpi-fraction", "What share of their time do runs spend in MPI?",
     "fractions", FRACTION_VIEWS("mpi"), .unit = UNIT_FRACTION},

    {"collective-fraction", "What share of their time do runs spend in collectives?",
     "fractions", FRACTION_VIEWS("collective"), .unit = UNIT_FRACTION},

    {"p2p-fraction", "What share of their time do runs spend in point-to-point calls?",
     "fractions", FRACTION_VIEWS("p2p"), .unit = UNIT_FRACTION},

    {"collectives", "Which collectives take the calls, the time and the bytes?",
     "functions", FUNCTION_VIEWS, .rows_by = "function", .class = "collective"},

    {"p2p", "Which point-to-point functions take the calls, the time and the bytes?",
     "functions", FUNCTION_VIEWS, .rows_by = "function", .class = "p2p"},

    {"functions", "Which functions of any class take the calls, the time and the bytes?",
     "functions", FUNCTION_VIEWS, .rows_by = "function"},

    {"message-sizes", "How large are the messages, by count, by time and by communicator size?",
     "message-sizes", .unit = UNIT_BYTES,
     .views = {{"messages", NULL, SHAPE_SIZE_DISTRIBUTION, TAKES_BY | TAKES_AT | TAKES_FUNCTION,
                .weights = "messages|time|core-hours"},
               {"runs", NULL, SHAPE_DISTRIBUTION, TAKES_BY | TAKES_AT | TAKES_FUNCTION,
                .weights = RUN_WEIGHTS, .function = "MPI_Allreduce"},
               {"bins", .takes = TAKES_BY | TAKES_FUNCTION},
               {"cells", .takes = TAKES_FUNCTION, .by = "library"}}},

    {"apps", "Which applications use the machine, and how much of their time is MPI?",
     "apps", .rows_by = "app",
     .views = {{"apps", .takes = TAKES_BY | TAKES_ORDER}}},

    {"app-mix", "On which functions does each application spend its MPI time?",
     "app-mix", .rows_by = "app|function",
     .views = {{"functions", .by = "app"},
               {"classes", .by = "app"}}},

    {"threads", "Which thread levels are asked for, and which are really used?",
     "threads",
     .views = {{"levels", .takes = TAKES_BY},
               {"combinations", .takes = TAKES_BY}}},

    {"features", "Who uses which parts of MPI and which libraries, and what does nobody call?",
     "features",
     .views = {{"features", .takes = TAKES_BY},
               {"libraries", .takes = TAKES_BY},
               {.name = "unused"}}},

    {"imbalance", "How much MPI time is waiting, and how evenly is the work shared?",
     "waiting",
     .views = {{"imbalance", .takes = TAKES_BY, .by = "app"}}},

    {"savings", "How many core-hours would a faster MPI, or a faster function, save?",
     "waiting",
     .views = {{"savings", .takes = TAKES_BY | TAKES_FUNCTION | TAKES_SAVING}}},

    {"scaling", "How do an application's MPI fraction and efficiency change with its ranks?",
     "apps", .rows_by = "ranks",
     .views = {{"scaling", .by = "ranks"}}},

    {"counters", "What do PAPI's counters, CPU time and memory say of each application?",
     "counters",
     .views = {{"counters", .takes = TAKES_BY, .by = "app"}}},

    {"trend", "How do the headline figures change by month, quarter or year?",
     "overview",
     .views = {{"trend", .takes = TAKES_BY, .by = "month"}}},

    {"unidentified", "Which executables does no pattern name?",
     "unidentified",
     .views = {{.name = "unidentified"}}},

    {0}};
/* clang-format on */

const struct question *question_find(const char *name)
{
    for (const struct question *question = questions; question->name; question++)
        if (strcmp(question->name, name) == 0)
            return question;
    return NULL;
}
