/* From a run that was found to all that is shown of it. */
#include <math.h>

#include "advice/baseline.h"
#include "advice/scan.h"
#include "ingest/find_runs.h"
#include "reports/show/show.h"

static void add_extras(const struct config *config, struct run **run)
{
    struct error err;
    struct run *whole = run_from_archive(config, *run, &err);
    if (!whole) {
        notice("single ranks and the timeline are left out: %s", err.text);
        return;
    }
    run_free(*run);
    *run = whole;
}

int show_prepare(struct shown *shown, const struct config *config, struct db *db, struct run **run,
                 const struct run_list *history, struct error *err)
{
    struct advice_limits limits;
    if (advice_read_limits(&limits, config, err) < 0)
        return -1;
    bool is_stored = db && !(*run)->is_unloaded;
    if (is_stored && !(*run)->extras)
        add_extras(config, run);
    *shown = (struct shown){.run = *run, .withheld = advice_withheld(*run, &limits)};
    show_find_verdict(shown, &limits);
    if (is_stored)
        return advice_for_stored_run(db, *run, &limits, &shown->advice, err);
    struct baseline earlier = {0};
    baseline_add_earlier(&earlier, history->runs, history->count, *run, &limits);
    advice_for_run(&(struct rule_input){*run, &limits, &earlier, .job_cores = NAN}, &shown->advice);
    baseline_free(&earlier);
    return 0;
}
