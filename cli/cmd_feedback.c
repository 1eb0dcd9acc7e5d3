#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/filters.h"
#include "reports/mail/feedback.h"

static int read_period(const struct invocation *call, const struct filter *filter,
                       struct feedback_request *request, struct error *err)
{
    request->to = filter->to ? filter->to : (int64_t)clock_now() + 1;
    double start = fmax((double)request->to - config_number(call->config, "mail.period"), 0);
    request->from = option_given(call, "from") ? filter->from : (int64_t)start;
    if (request->from >= request->to)
        return error_usage(err, "the period is empty: it must start before now, or before --to");
    return 0;
}

static int run(struct invocation *call, struct error *err)
{
    struct filter filter;
    struct feedback_request request = {.users = filter.names[FILTER_USER],
                                       .folder = option_value(call, "out"),
                                       .redirect = option_value(call, "redirect")};
    if (option_given(call, "send") == option_given(call, "out"))
        return error_usage(err, "give either --out DIR to write the messages, or --send");
    if (filters_read(call, &filter, err) < 0 || read_period(call, &filter, &request, err) < 0)
        return -1;
    g_autoptr(GString) digest = g_string_new(NULL);
    int result = feedback_run(call->config, &request, digest, err);
    fputs(digest->str, stdout);
    fflush(stdout);
    return result;
}

static const struct option_spec options[] = {
    {"out", "DIR", NULL, "Write each message to DIR/USER.eml, and send nothing."},
    {"send", NULL, NULL, "Send the messages."},
    {"redirect", "ADDRESS", NULL,
     "For a trial: address everything to staff, and remember nothing."},
    {"from", "TIME", NULL, "Only runs that started at or after this date or ISO time."},
    {"to", "TIME", NULL, "Only runs that started before this date or ISO time."},
    {"user", "NAME", NULL, "Write only to this user. It may be repeated."},
    {"min-core-hours", "H", "mail.min_core_hours", NULL},
    {"cooldown", "SECONDS", "mail.cooldown", NULL},
    {"max-messages", "N", "mail.max_messages", NULL},
    OPTION_DB,
    {0}};

const struct command command_feedback = {
    .name = "feedback",
    .summary = "mail users what their runs could gain, and staff a digest",
    .description =
        "Writes one message to each user whose runs of the last seven days gave findings: at most "
        "three, ranked by the core-hours at stake. The digest for staff goes to stdout, and to "
        "mail.staff.\n\n"
        "Nothing is sent without --send. The history keeps a rerun from mailing anyone twice, and "
        "a message that failed for the moment goes with the next run. The exit code is 1 if any "
        "message failed.",
    .examples = "# Read what would go out:\n"
                "mpicensus feedback --out drafts\n"
                "# Try the mail server, with nothing going to users:\n"
                "mpicensus feedback --send --redirect staff@example.org --max-messages 5\n"
                "mpicensus feedback --send",
    .options = {options},
    .run = run,
};
