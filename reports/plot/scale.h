/* An axis laid out: its range, its ticks, and where a value falls in pixels. */
#pragma once

#include "base/format.h"
#include "reports/plot/plot.h"

enum { TICK_LIMIT = 24 };

struct tick {
    double value;
    struct formatted label;
};

/* The values that an axis must hold. Start with RANGE_EMPTY. */
struct range {
    double low, high;
};

#define RANGE_EMPTY ((struct range){INFINITY, -INFINITY})

struct scale {
    const struct plot_axis *axis;
    double low, high;
    double from, to; /* the pixels of `low` and `high`, which the caller sets */
    struct tick ticks[TICK_LIMIT];
    size_t tick_count;
};

bool axis_shows(const struct plot_axis *axis, double value);
/* Passes over what the axis cannot show. */
void range_include(struct range *range, const struct plot_axis *axis, double value);

/* Widens the range to round numbers, with about `most_ticks` ticks at most. A linear axis starts at
 * 0, unless it shows dates. */
struct scale scale_fit(const struct plot_axis *axis, struct range range, double most_ticks);

/* How many powers apart the labels of a log axis stand: `least` or a little more. */
int scale_log_stride(enum column_unit unit, double least);

/* A value beyond the range falls on its end. */
double scale_position(const struct scale *scale, double value);

/* A value in full, for hover text, and in few characters, for labels. */
struct formatted describe_value(double value, enum column_unit unit);
struct formatted abbreviate_value(double value, enum column_unit unit);
