#include "cli/filters.h"

#include "base/parse.h"

enum { FIRST_YEAR = 1971, LAST_YEAR = 9998 };

const struct option_spec filter_options[] = {
    {"from", "TIME", NULL, "Only runs that started at or after this date or ISO time."},
    {"to", "TIME", NULL, "Only runs that started before this date or ISO time."},
    {"year", "YYYY", NULL, "Only runs that started in this year."},
    {"cluster", "NAME", NULL, "Only this cluster. Each filter by name may be repeated."},
    {"partition", "NAME", NULL, "Only this partition."},
    {"user", "NAME", NULL, "Only this user."},
    {"project", "NAME", NULL, "Only this project."},
    {"app", "NAME", NULL, "Only this application."},
    {"field", "NAME", NULL, "Only this science field."},
    {"min-ranks", "N", NULL, "Only runs of at least N ranks."},
    {"max-ranks", "N", NULL, "Only runs of at most N ranks."},
    {"min-seconds", "SECONDS", NULL, "Only runs that took at least this long."},
    {"complete", NULL, NULL, "Only runs in which every rank reached the end of MPI."},
    {"production", NULL, NULL, "Leave out rarely used executables and very short runs."},
    {"production-share", "FRACTION", "query.production_share", NULL},
    {"production-seconds", "SECONDS", "query.production_seconds", NULL},
    {0}};

static int read_time(const struct invocation *call, const char *name, int64_t *epoch,
                     struct error *err)
{
    const char *text = option_value(call, name);
    return text && parse_time(text, epoch, err) < 0 ? error_in_option(err, name) : 0;
}

static int read_positive(const struct invocation *call, const char *name, int64_t *number,
                         struct error *err)
{
    const char *text = option_value(call, name);
    if (text && parse_integer(text, number, err) < 0)
        return error_in_option(err, name);
    return text && *number == 0 ? error_usage(err, "--%s must be at least 1", name) : 0;
}

static int read_year(const struct invocation *call, struct filter *filter, struct error *err)
{
    int64_t year = 0;
    if (option_given(call, "from") || option_given(call, "to"))
        return error_usage(err, "give either --year, or --from and --to");
    if (read_positive(call, "year", &year, err) < 0)
        return -1;
    if (year < FIRST_YEAR || year > LAST_YEAR)
        return error_usage(err, "--year must be from %d to %d", FIRST_YEAR, LAST_YEAR);
    filter_set_year(filter, (int)year);
    return 0;
}

static int read_period(const struct invocation *call, struct filter *filter, struct error *err)
{
    if (option_given(call, "year"))
        return read_year(call, filter, err);
    if (read_time(call, "from", &filter->from, err) < 0 ||
        read_time(call, "to", &filter->to, err) < 0)
        return -1;
    if (option_given(call, "to") && filter->to <= filter->from)
        return error_usage(err, "--to must be later than %s: the period ends just before it",
                           option_given(call, "from") ? "--from" : "1970-01-01");
    return 0;
}

static int read_names(const struct invocation *call, struct filter *filter, struct error *err)
{
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
        const char *option = filter_kind_name(kind);
        if (option_value_at(call, option, FILTER_MOST_NAMES))
            return error_usage(err, "--%s can be given at most %d times", option,
                               FILTER_MOST_NAMES);
        for (size_t i = 0; i < FILTER_MOST_NAMES; i++)
            filter->names[kind][i] = option_value_at(call, option, i);
    }
    return 0;
}

static int read_bounds(const struct invocation *call, struct filter *filter, struct error *err)
{
    const char *min_ranks = option_value(call, "min-ranks");
    const char *min_seconds = option_value(call, "min-seconds");
    if (min_ranks && parse_integer(min_ranks, &filter->min_ranks, err) < 0)
        return error_in_option(err, "min-ranks");
    if (read_positive(call, "max-ranks", &filter->max_ranks, err) < 0)
        return -1;
    if (filter->max_ranks && filter->max_ranks < filter->min_ranks)
        return error_usage(err, "--max-ranks is less than --min-ranks");
    if (min_seconds && parse_seconds(min_seconds, &filter->min_seconds, err) < 0)
        return error_in_option(err, "min-seconds");
    return 0;
}

int filters_read(const struct invocation *call, struct filter *filter, struct error *err)
{
    *filter = (struct filter){.complete = option_given(call, "complete"),
                              .production = option_given(call, "production")};
    if (read_period(call, filter, err) < 0 || read_names(call, filter, err) < 0)
        return -1;
    return read_bounds(call, filter, err);
}
