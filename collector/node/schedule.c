#include "collector/node/schedule.h"

#include "collector/common/settings.h"
#include "collector/common/system.h"
#include "collector/core/ticks.h"
#include "collector/node/background.h"

#define FIRST_NS (SECOND_NS / 2)
#define SECOND_SNAPSHOT_NS (10 * SECOND_NS)
#define LONGEST_INTERVAL_NS (600 * SECOND_NS)

/* Of a whole run, so that a large one does not flood the file system. */
enum { MOST_WRITES_PER_SECOND = 100 };

int64_t schedule_next(const struct schedule *schedule, int64_t last_ns)
{
    if (schedule->period_ns == SNAPSHOTS_OFF)
        return NEVER;
    if (schedule->period_ns != SNAPSHOTS_DOUBLING)
        return last_ns + schedule->period_ns;

    /* The nodes start out spread over one round of writes, and no interval is shorter than that. */
    int64_t round_ns = (int64_t)schedule->nodes * (SECOND_NS / MOST_WRITES_PER_SECOND);
    int64_t offset_ns = (int64_t)(hash_number(schedule->seed, 0) % (uint64_t)round_ns);
    if (last_ns == 0)
        return FIRST_NS + offset_ns;
    int64_t age_ns = last_ns - offset_ns;
    int64_t interval_ns = age_ns < SECOND_SNAPSHOT_NS / 2 ? SECOND_SNAPSHOT_NS - age_ns : age_ns;
    if (interval_ns > LONGEST_INTERVAL_NS)
        interval_ns = LONGEST_INTERVAL_NS;
    return last_ns + (interval_ns > round_ns ? interval_ns : round_ns);
}
