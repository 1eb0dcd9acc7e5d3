/* The built-in questions. Each has a file in queries/questions/, and one or more views.
 *
 * A view names a statement of that file. In front of it go `calls` (or `sizes`, under a range of
 * sizes) and `shared`, where the file has them. The session provides whichever of these it
 * mentions: run_totals and job_totals, from the file's statements of those names; call_totals,
 * counter_totals and size_totals; chosen_run, chosen_job. A column `label` takes the grouping's
 * name, or is dropped. The rows of the statement `notes` are sentences to go under the answer. A
 * view may have notes and totals of its own, named as in VIEW_notes and VIEW_run_totals. */
#pragma once

#include "queries/table.h"

enum shape {
    SHAPE_TABLE,
    SHAPE_DISTRIBUTION,     /* from rows of a group's key, a value and core-hours */
    SHAPE_JOB_DISTRIBUTION, /* the same, with the bits of enum population for a key */
    SHAPE_JOB_COMPARISON,
    SHAPE_SIZE_DISTRIBUTION /* from rows of a label, a bin and a weight */
};

/* The options of struct query_options that a view takes. */
enum takes {
    TAKES_BY = 1,
    TAKES_AT = 2,
    TAKES_POPULATION = 4,
    TAKES_FUNCTION = 8,
    TAKES_ORDER = 16,
    TAKES_SAVING = 32
};

struct view {
    const char *name;
    const char *statement; /* NULL if it is the view's name */
    enum shape shape;
    unsigned takes;
    const char *weights;  /* "runs|core-hours", the default first; NULL if it takes none */
    const char *by;       /* its grouping unless --by gives another; NULL for none */
    const char *function; /* its functions unless --function names others; NULL for all */
    bool sideways;
};

enum { MOST_VIEWS = 4 };

struct question {
    const char *name;
    const char *answers;
    const char *file;
    struct view views[MOST_VIEWS + 1]; /* ends with an empty one */
    const char *class;                 /* of the functions that it lists */
    const char *rows_by;               /* what its rows are of anyway: "app|function" */
    enum column_unit unit;             /* of a distribution's values */
    bool of_jobs;                      /* it is about job records, and not runs */
};

/* Ends with an empty one. */
extern const struct question questions[];

/* NULL if there is none. */
const struct question *question_find(const char *name);
