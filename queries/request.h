/* A question with its options read and checked. */
#pragma once

#include "queries/catalogue.h"
#include "queries/session.h"

/* What a job is, as bits. */
enum population { POPULATION_ALL = 0, POPULATION_PROFILED = 1, POPULATION_PRODUCTION = 2 };

struct request {
    const struct question *question;
    const struct view *view;
    struct query_options options;

    const struct grouping *grouping;
    const char *group_column; /* NULL if the answer is not grouped */
    const char *weight;
    enum population population;
    double *at; /* the values asked about, in the order given */
    size_t at_count;
    double faster;
    unsigned first_bin, last_bin;
};

/* Free `request` even if it fails. Every failure is a usage error. */
int request_read(struct request *request, const struct question *question,
                 const struct query_options *options, struct error *err);
void request_free(struct request *request);

/* The name of an option that is set, other than those that every query takes; NULL if none is. */
const char *request_first_option(const struct query_options *options);

/* Fills the table `asked_function` from the option `function`. */
int request_choose_functions(struct session *session, const char *list, struct error *err);
