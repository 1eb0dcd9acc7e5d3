#include "tune/saving.h"

#include <math.h>

#include "base/format.h"

static const double DAY_SECONDS = 86400, YEAR_DAYS = 365.25;
/* A shorter period says little about a year. */
static const double TELLING_DAYS = 28;

void saving_add(struct saving *saving, const struct results *results,
                const struct result_cell *cell, const double *gains, size_t count)
{
    if (!count)
        return;
    double least = gains[0], most = gains[0];
    for (size_t i = 1; i < count; i++) {
        least = fmin(least, gains[i]);
        most = fmax(most, gains[i]);
    }
    /* The profile does not say how a bin's time is spread over its communicator sizes. */
    if ((int64_t)count <= cell->key.comm_high - cell->key.comm_low)
        least = fmin(least, 0);
    double per_year = YEAR_DAYS * DAY_SECONDS / (double)results->period_seconds;
    saving->expected += per_year * cell->core_hours * least;
    saving->bound +=
        per_year * (cell->core_hours * (most - least) + cell->bound_core_hours * fmax(most, 0));
}

void saving_explain(const struct saving *saving, const struct results *results, struct table *table)
{
    if (saving->bound > 0)
        table_add_note(table,
                       "Predicted saving: %s core-hours a year, and at most %s more in cells whose "
                       "waiting is unknown or whose communicator sizes are not all covered.",
                       format_number(saving->expected).text, format_number(saving->bound).text);
    else
        table_add_note(table, "Predicted saving: %s core-hours a year.",
                       format_number(saving->expected).text);
    double period = (double)results->period_seconds;
    if (period < TELLING_DAYS * DAY_SECONDS)
        table_add_note(table, "That scales up only %s of traffic, as if it went on all year.",
                       format_seconds(period).text);
    if (results->synthetic)
        table_add_note(table, "The traffic is SYNTHETIC.");
}
