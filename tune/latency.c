/* The model of a message's time, alpha + beta × bytes, and what it says of a site's traffic. */
#include <math.h>
#include <string.h>

#include "tune/results.h"

struct line line_fit(const struct pingpong *points, size_t count)
{
    /* Sums for least squares, with each point weighted by 1 / seconds². */
    double weights = 0, sizes = 0, times = 0, squares = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        double bytes = (double)points[i].bytes, seconds = points[i].seconds;
        double weight = 1 / (seconds * seconds);
        weights += weight;
        sizes += weight * bytes;
        times += weight * seconds;
        squares += weight * bytes * bytes;
        products += weight * bytes * seconds;
    }
    struct line line = {.low = points[0].bytes, .high = points[count - 1].bytes};
    line.beta = fmax(0, (weights * products - sizes * times) / (weights * squares - sizes * sizes));
    line.alpha = (times - line.beta * sizes) / weights;
    if (line.alpha < 0) {
        line.alpha = 0;
        line.beta = products / squares;
    }
    for (size_t i = 0; i < count; i++) {
        double predicted = line.alpha + line.beta * (double)points[i].bytes;
        line.worst_error = fmax(line.worst_error, fabs(predicted / points[i].seconds - 1));
    }
    return line;
}

/* The last line also serves for sizes above those measured. */
static const struct line *line_for(const struct p2p_results *p2p, double bytes)
{
    const struct line *line = p2p->lines;
    while (line + 1 < p2p->lines + p2p->line_count && bytes > (double)line->high)
        line++;
    return line;
}

double results_latency_share(const struct results *results, const struct profile *profile)
{
    double latency = 0, total = 0;
    for (size_t i = 0; i < profile->p2p_count && results->p2p.line_count; i++) {
        const struct profile_size *size = &profile->p2p[i];
        if (strcmp(size->library, results->library) != 0 ||
            strcmp(size->library_version, results->library_version) != 0)
            continue;
        double bytes = ((double)size->low + (double)size->high) / 2;
        const struct line *line = line_for(&results->p2p, bytes);
        latency += size->messages * line->alpha;
        total += size->messages * (line->alpha + line->beta * bytes);
    }
    return total > 0 ? latency / total : NAN;
}
