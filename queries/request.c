#include "queries/request.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/bins.h"
#include "base/memory.h"
#include "base/parse.h"

static const double DEFAULT_FASTER = 0.1;
static const char ORDERS[] = "core-hours|runs|mpi-fraction|ratio";

/* Whether `word` is among `choices`, which are parted by bars. */
static bool is_choice(const char *word, const char *choices)
{
    for (const char *at = choices; at && *at; at += strspn(at, "|")) {
        size_t length = strcspn(at, "|");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static int check_choice(const char *option, const char *word, const char *choices,
                        struct error *err)
{
    if (!word || is_choice(word, choices))
        return 0;
    return error_usage(err, "--%s takes %s here, and not '%s'", option, choices, word);
}

/* The first option that is set although the view does not take it; NULL if there is none. */
static const char *refused_option(const struct view *view, const struct query_options *options)
{
    const struct {
        const char *name, *value;
        enum takes bit;
    } given[] = {{"by", options->by, TAKES_BY},
                 {"at", options->at, TAKES_AT},
                 {"population", options->population, TAKES_POPULATION},
                 {"function", options->function, TAKES_FUNCTION},
                 {"order", options->order, TAKES_ORDER},
                 {"faster", options->faster, TAKES_SAVING},
                 {"min-size", options->min_size, TAKES_SAVING},
                 {"max-size", options->max_size, TAKES_SAVING}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i].value && !(view->takes & given[i].bit))
            return given[i].name;
    return options->weight && !view->weights ? "weight" : NULL;
}

const char *request_first_option(const struct query_options *options)
{
    return options->view ? "view" : refused_option(&(struct view){0}, options);
}

static bool suits(const struct view *view, const struct query_options *options)
{
    if (options->view)
        return strcmp(view->name, options->view) == 0;
    return !refused_option(view, options) &&
           (!options->weight || is_choice(options->weight, view->weights));
}

/* Without --view, it is the first that takes the options given. */
static int choose_view(struct request *request, struct error *err)
{
    const struct question *question = request->question;
    const struct query_options *options = &request->options;
    struct text names = {0};
    for (const struct view *view = question->views; view->name; view++) {
        text_printf(&names, "%s%s", names.length ? "|" : "", view->name);
        if (!request->view && suits(view, options))
            request->view = view;
    }
    int result = check_choice("view", options->view, text_get(&names), err);
    text_free(&names);
    if (!request->view)
        request->view = question->views;
    const char *refused = refused_option(request->view, options);
    if (result == 0 && refused)
        return error_usage(err, "the query %s does not take --%s%s%s", question->name, refused,
                           options->view ? " with --view " : "",
                           options->view ? options->view : "");
    return result < 0 ? -1 : check_choice("weight", options->weight, request->view->weights, err);
}

static int choose_grouping(struct request *request, struct error *err)
{
    const char *by = request->options.by ? request->options.by : request->view->by;
    request->grouping = no_grouping;
    if (by && request->view->shape == SHAPE_SIZE_DISTRIBUTION &&
        is_choice(by, "function|comm-size")) {
        request->group_column = strcmp(by, "function") == 0 ? "function" : "comm_size";
        return 0;
    }
    if (by && !(request->grouping = grouping_find(by, err)))
        return -1;
    bool of_jobs = request->question->of_jobs;
    if (!(of_jobs ? request->grouping->job_key : request->grouping->run_key))
        return error_usage(err, "the query %s cannot group by %s, which %s do not have",
                           request->question->name, by, of_jobs ? "job records" : "runs");
    request->group_column = request->grouping == no_grouping ? NULL : request->grouping->name;
    return 0;
}

static int read_value(const char *text, enum column_unit unit, double *value, struct error *err)
{
    switch (unit) {
    case UNIT_FRACTION:
        return parse_fraction(text, value, err);
    case UNIT_BYTES:
        return parse_bytes(text, value, err);
    case UNIT_SECONDS:
        return parse_seconds(text, value, err);
    default:
        return parse_number(text, value, err);
    }
}

static int read_at(struct request *request, struct error *err)
{
    char *list = mem_strdup(request->options.at);
    char *rest = list;
    int result = 0;
    for (char *word; result == 0 && (word = strsep(&rest, ","));)
        result = read_value(string_trim(word), request->question->unit,
                            MEM_APPEND(request->at, request->at_count), err);
    free(list);
    return result < 0 ? error_in_option(err, "at") : 0;
}

/* 20%, 0.2 and 20 all mean the same. */
static int read_faster(struct request *request, struct error *err)
{
    const char *text = request->options.faster;
    double percent;
    request->faster = DEFAULT_FASTER;
    if (text && parse_number(text, &percent, err) == 0 && percent >= 1 && percent <= 100)
        request->faster = percent / 100;
    else if (text && parse_fraction(text, &request->faster, err) < 0)
        return error_in_option(err, "faster");
    return 0;
}

/* Only whole bins are known, so a range must end where one does. */
static int read_size(const char *option, const char *text, int64_t (*edge_of)(unsigned),
                     unsigned *bin, struct error *err)
{
    double size;
    if (!text)
        return 0;
    if (parse_bytes(text, &size, err) < 0)
        return error_in_option(err, option);
    unsigned found = bin_of((uint64_t)size);
    assert(found < BIN_COUNT);
    *bin = found;
    if ((double)edge_of(found) == size)
        return 0;
    return error_usage(err,
                       "--%s: sizes from %" PRId64 " to %" PRId64 " bytes are counted together; "
                       "give a power of two",
                       option, bin_low(found), bin_high(found));
}

static int read_sizes(struct request *request, struct error *err)
{
    const struct query_options *options = &request->options;
    request->last_bin = BIN_COUNT - 1;
    if (read_size("min-size", options->min_size, bin_low, &request->first_bin, err) < 0 ||
        read_size("max-size", options->max_size, bin_high, &request->last_bin, err) < 0)
        return -1;
    if (request->last_bin < request->first_bin)
        return error_usage(err, "--max-size is less than --min-size");
    return 0;
}

static int read_population(struct request *request, struct error *err)
{
    const char *name = request->options.population;
    if (name && strcmp(name, "production") == 0)
        request->population = POPULATION_PRODUCTION;
    if (name && strcmp(name, "profiled") == 0)
        request->population = POPULATION_PROFILED;
    return check_choice("population", name, "all|production|profiled", err);
}

/* People also say "sizes by time", "apps by ratio" and "scaling by ranks", and mean no grouping. */
static void read_by_as_spoken(const struct question *question, struct query_options *options)
{
    const struct view *view = question->views;
    const char *by = options->by;
    if (!by)
        return;
    if (view->weights && !options->weight && is_choice(by, view->weights))
        options->weight = by;
    else if (view->takes & TAKES_ORDER && !options->order && is_choice(by, ORDERS))
        options->order = by;
    else if (!is_choice(by, question->rows_by))
        return;
    options->by = NULL;
}

int request_read(struct request *request, const struct question *question,
                 const struct query_options *options, struct error *err)
{
    *request = (struct request){.question = question, .options = *options};
    read_by_as_spoken(question, &request->options);
    if (choose_view(request, err) < 0 || choose_grouping(request, err) < 0 ||
        read_at(request, err) < 0 || read_faster(request, err) < 0 ||
        read_sizes(request, err) < 0 || read_population(request, err) < 0)
        return -1;
    if (!options->function)
        request->options.function = request->view->function;
    request->weight = request->options.weight ? request->options.weight : "";
    return check_choice("order", options->order, ORDERS, err);
}

void request_free(struct request *request)
{
    free(request->at);
}
