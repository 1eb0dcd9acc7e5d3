#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"

#define CLEAR_LINE "\r\033[K"
static const double QUIET_SECONDS = 0.5;
static const double PERIOD_SECONDS = 0.2;

struct progress progress_start(const char *label, int64_t total)
{
    double now = clock_elapsed();
    return (struct progress){.label = label,
                             .total = total,
                             .started = now,
                             .due = isatty(STDERR_FILENO) ? now + QUIET_SECONDS : INFINITY};
}

void progress_update(struct progress *progress, int64_t done)
{
    if (isinf(progress->due) || clock_elapsed() < progress->due)
        return;
    double now = clock_elapsed();
    progress->due = now + PERIOD_SECONDS;
    progress->shown = true;
    fprintf(stderr, CLEAR_LINE "%s: %s", progress->label, format_count((double)done).text);
    if (done > 0 && progress->total >= done) {
        double left = (now - progress->started) * (double)(progress->total - done) / (double)done;
        fprintf(stderr, " of %s, %s left", format_count((double)progress->total).text,
                format_seconds(ceil(left)).text);
    }
}

void progress_end(struct progress *progress)
{
    if (progress->shown)
        fputs(CLEAR_LINE, stderr);
    progress->shown = false;
}
