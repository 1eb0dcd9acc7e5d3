#include <stdio.h>

#include "cli/filters.h"
#include "reports/yearly/report.h"

static int run(struct invocation *call, struct error *err)
{
    struct filter filter;
    if (filters_read(call, &filter, err) < 0 || report_write(call->config, &filter, err) < 0)
        return -1;
    printf("%s/index.html\n", config_text(call->config, "report.out"));
    return 0;
}

static const struct option_spec options[] = {
    OPTION_DB,
    {"out", "DIR", "report.out", NULL},
    {"name", "TEXT", "site.name", "The centre or machine, as the report calls it."},
    {"anonymise", NULL, "report.anonymise", NULL},
    {"replay", "RESULTS", "report.replay", NULL},
    {0}};

const struct command command_report = {
    .name = "report",
    .summary = "write the report on a year, or on any other choice of runs",
    .description = "Writes DIR/index.html, one page that needs no network, and the CSV file behind "
                   "each of its figures. It prints the page's path.\n\n"
                   "The page opens with the findings, beside those of the year before and the "
                   "published figures of the Mira study. Without a period it covers all runs.",
    .examples =
        "mpicensus report --year 2026 --out report-2026\n"
        "# One quarter of one cluster, fit to publish:\n"
        "mpicensus report --from 2026-01-01 --to 2026-04-01 --cluster alpha --anonymise --out q1",
    .options = {options, filter_options},
    .run = run,
};
