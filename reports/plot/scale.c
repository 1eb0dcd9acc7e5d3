#include "reports/plot/scale.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MONTH = 30 * DAY };

/* Keeps sums and powers finite, whatever a site's query returns. */
#define LARGEST 1e100
#define LATEST_DATE 1e11
#define ROUNDING 1e-9
#define ABBREVIATED_FROM 1e4
#define DATE_LABEL_WIDENING 1.5

bool axis_shows(const struct plot_axis *axis, double value)
{
    double limit = axis->unit == UNIT_TIME ? LATEST_DATE : LARGEST;
    return fabs(value) < limit && (!axis->log || value > 1 / LARGEST);
}

void range_include(struct range *range, const struct plot_axis *axis, double value)
{
    if (!axis_shows(axis, value))
        return;
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

struct formatted describe_value(double value, enum column_unit unit)
{
    switch (unit) {
    case UNIT_BYTES:
        return format_bytes(value);
    case UNIT_SECONDS:
        return format_seconds(value);
    case UNIT_FRACTION:
        return format_percent(value);
    case UNIT_TIME:
        return format_date((int64_t)value);
    default:
        return format_number(value);
    }
}

static bool is_plain(enum column_unit unit)
{
    return unit == UNIT_PLAIN || unit == UNIT_NUMBER || unit == UNIT_COUNT;
}

struct formatted abbreviate_value(double value, enum column_unit unit)
{
    static const struct {
        double from, size;
        const char *suffix;
    } multiples[] = {{999.5e9, 1e12, "T"},
                     {999.5e6, 1e9, "G"},
                     {999.5e3, 1e6, "M"},
                     {ABBREVIATED_FROM, 1e3, "k"}};
    if (unit == UNIT_SECONDS && value >= ABBREVIATED_FROM * HOUR)
        value /= HOUR;
    else if (!is_plain(unit))
        return describe_value(value, unit);
    struct formatted result = format_number(value);
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++) {
        if (fabs(value) >= multiples[i].from) {
            snprintf(result.text, sizeof result.text, "%.3g%s%s", value / multiples[i].size,
                     multiples[i].suffix, unit == UNIT_SECONDS ? " h" : "");
            break;
        }
    }
    return result;
}

static struct formatted tick_label(const struct scale *scale, double value)
{
    enum column_unit unit = scale->axis->unit;
    bool among_thousands = is_plain(unit) && scale->high >= ABBREVIATED_FROM;
    struct formatted label = abbreviate_value(value, unit);
    if (unit == UNIT_FRACTION)
        snprintf(label.text, sizeof label.text, "%g%%", 100 * value);
    else if (unit == UNIT_SECONDS && (value == MINUTE || value == HOUR))
        snprintf(label.text, sizeof label.text, "1 %s", value == HOUR ? "h" : "min");
    else if (among_thousands && value >= 1e3 && value < ABBREVIATED_FROM)
        snprintf(label.text, sizeof label.text, "%gk", value / 1e3);
    return label;
}

static void add_tick(struct scale *scale, double value)
{
    if (scale->tick_count < TICK_LIMIT)
        scale->ticks[scale->tick_count++] = (struct tick){value, tick_label(scale, value)};
}

/* The least of 1, 2, 5, 10, 20 and so on that is not under `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    double leading = least / power - ROUNDING;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static double linear_step(enum column_unit unit, double least)
{
    if (unit == UNIT_BYTES)
        return exp2(ceil(log2(fmax(least, 1))));
    if (unit == UNIT_COUNT)
        return round_step(fmax(least, 1));
    if (unit == UNIT_SECONDS && least > HOUR / 3.0)
        return HOUR * round_step(least / HOUR);
    if (unit == UNIT_SECONDS && least > MINUTE / 3.0)
        return MINUTE * round_step(least / MINUTE);
    return round_step(least);
}

static void fit_linear(struct scale *scale, double most_ticks)
{
    scale->low = fmin(scale->low, 0);
    scale->high = fmax(scale->high, 0);
    if (scale->high - scale->low < 1 / LARGEST)
        scale->high = 1;
    double step = linear_step(scale->axis->unit, (scale->high - scale->low) / (most_ticks - 1));
    int first = (int)floor(scale->low / step + ROUNDING);
    int last = (int)fmax(ceil(scale->high / step - ROUNDING), first + 1);
    scale->low = first * step;
    scale->high = last * step;
    for (int i = first; i <= last; i++)
        add_tick(scale, i * step);
}

/* The round values of a log axis, numbered without gaps. */
static double landmark(enum column_unit unit, int index)
{
    static const double seconds[] = {1, 10, MINUTE, 10 * MINUTE, HOUR};
    int last = (int)G_N_ELEMENTS(seconds) - 1;
    if (unit == UNIT_BYTES)
        return exp2(index);
    if (unit == UNIT_SECONDS && index >= 0)
        return index <= last ? seconds[index] : HOUR * pow(10, index - last);
    return pow(10, index);
}

int scale_log_stride(enum column_unit unit, double least)
{
    /* Strides of 2, 5 and 10 powers of two all meet 1 KiB and 1 MiB. */
    return (int)(unit == UNIT_BYTES ? round_step(fmax(least, 1)) : ceil(fmax(least, 1)));
}

static void fit_log(struct scale *scale, double most_ticks)
{
    enum column_unit unit = scale->axis->unit;
    int first = 0;
    while (landmark(unit, first) < scale->low)
        first++;
    while (landmark(unit, first) > scale->low * (1 + ROUNDING))
        first--;
    int last = first + 1;
    while (landmark(unit, last) < scale->high * (1 - ROUNDING))
        last++;
    scale->low = landmark(unit, first);
    scale->high = landmark(unit, last);
    int stride = scale_log_stride(unit, (last - first) / (most_ticks - 1));
    for (int i = first; i <= last; i++) {
        if (i % stride == 0)
            add_tick(scale, landmark(unit, i));
        if (i < last && is_plain(unit) && 3 * (last - first) < most_ticks) {
            add_tick(scale, 2 * landmark(unit, i));
            add_tick(scale, 5 * landmark(unit, i));
        }
    }
}

static void add_date_tick(struct scale *scale, int64_t epoch, bool with_day)
{
    struct tm fields;
    time_t time = epoch;
    if ((double)epoch < scale->low || scale->tick_count == TICK_LIMIT ||
        !localtime_r(&time, &fields))
        return;
    struct tick *tick = &scale->ticks[scale->tick_count++];
    tick->value = (double)epoch;
    strftime(tick->label.text, sizeof tick->label.text, with_day ? "%d %b" : "%b %Y", &fields);
}

static int month_stride(double least)
{
    static const int within_year[] = {1, 2, 3, 6};
    for (size_t i = 0; i < G_N_ELEMENTS(within_year); i++) {
        if (least <= within_year[i])
            return within_year[i];
    }
    return 12 * (int)ceil(least / 12);
}

static void fit_dates(struct scale *scale, double most_ticks)
{
    double margin = fmax((scale->high - scale->low) / 40, DAY / 2.0);
    scale->low -= margin;
    scale->high += margin;
    double least = (scale->high - scale->low) / most_ticks * DATE_LABEL_WIDENING;
    int days = least < MONTH / 4.0 ? (int)ceil(least / DAY) : 0;
    int months = days ? 0 : month_stride(least / MONTH);
    struct tm start = {0};
    localtime_r(&(time_t){(time_t)scale->low}, &start);
    int month = days ? start.tm_mon + 1 : 1;
    int day = days ? start.tm_mday : 1;
    for (;; month += months, day += days) {
        int64_t epoch = clock_midnight(start.tm_year + TM_FIRST_YEAR, month, day);
        if ((double)epoch > scale->high)
            break;
        add_date_tick(scale, epoch, days > 0);
    }
}

struct scale scale_fit(const struct plot_axis *axis, struct range range, double most_ticks)
{
    if (axis->most > 0)
        range_include(&range, axis, axis->most);
    if (range.low > range.high)
        range = (struct range){1, 1};
    struct scale scale = {.axis = axis, .low = range.low, .high = range.high};
    most_ticks = fmin(fmax(floor(most_ticks), 3), TICK_LIMIT - 2);
    if (axis->log)
        fit_log(&scale, most_ticks);
    else if (axis->unit == UNIT_TIME)
        fit_dates(&scale, most_ticks);
    else
        fit_linear(&scale, most_ticks);
    return scale;
}

double scale_position(const struct scale *scale, double value)
{
    value = fmin(fmax(value, scale->low), scale->high);
    double share = scale->axis->log ? log(value / scale->low) / log(scale->high / scale->low)
                                    : (value - scale->low) / (scale->high - scale->low);
    return scale->from + share * (scale->to - scale->from);
}
