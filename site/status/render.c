/* The status for a terminal, as JSON, and in Prometheus's text format. */
#include <math.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/format.h"
#include "queries/sql.h"
#include "site/status/status.h"
#include "site/status/usage.h"

enum { LABEL_WIDTH = 17 };

/* A name is a member of the JSON, and with "mpicensus_" in front a metric. */
static const struct {
    const char *name, *help;
    bool is_flag;
} measures[STATUS_MEASURES] = {
    [STATUS_DAEMON_RUNNING] = {"daemon_running", "Whether an ingest works on this database.", true},
    [STATUS_BACKLOG] = {"backlog_records", "Records in the spools that are not read yet.", false},
    [STATUS_OLDEST_WAITING] = {"backlog_age_seconds", "The age of the oldest of them.", false},
    [STATUS_SETTLING] = {"settling_records", "Records that wait for the rest of their run.", false},
    [STATUS_NEWER_FORMAT] = {"newer_format_records", "Records that wait for a newer release.",
                             false},
    [STATUS_NEWEST_RECORD] = {"newest_record_age_seconds", "The age of the newest loaded record.",
                              false},
    [STATUS_QUARANTINED] = {"quarantined_records", "Records in the quarantine.", false},
    [STATUS_LAST_SYNC] = {"last_sync_age_seconds", "The time since a job sync succeeded.", false},
    [STATUS_SYNC_FAILED] = {"last_sync_failed", "Whether the last job sync failed.", true},
    [STATUS_RECENT_JOBS] = {"recent_jobs", "Jobs that started in the recent period.", false},
    [STATUS_JOB_COVERAGE] = {"coverage_jobs_ratio", "The share of them that was profiled.", false},
    [STATUS_CORE_HOUR_COVERAGE] = {"coverage_core_hours_ratio", "The same by core-hours.", false},
    [STATUS_DATABASE_BYTES] = {"database_bytes", "The size of the database.", false},
    [STATUS_SYNTHETIC] = {"synthetic", "Whether recent runs are generated, and not measured.",
                          true},
    [STATUS_CAPPED] = {"capped_runs",
                       "Large runs with no job record that count for less than they claim.",
                       false}};

static void start_line(GString *out, const char *label)
{
    g_string_append_printf(out, "%s%-*s", out->len ? "\n" : "", LABEL_WIDTH, label);
}

static void add_records(GString *out, double count)
{
    if (isnan(count))
        g_string_append(out, "unknown: only the daemon's user may look");
    else if (count == 0)
        g_string_append(out, "empty");
    else
        g_string_append_printf(out, "%s record%s", format_count(count).text, count == 1 ? "" : "s");
}

static void add_age(GString *out, double seconds)
{
    if (isnan(seconds))
        g_string_append(out, "none yet");
    else
        g_string_append_printf(out, "%s ago",
                               seconds < 1 ? "a moment" : format_seconds(seconds).text);
}

static void add_ingest_lines(GString *out, const struct status *status)
{
    const double *value = status->value;
    start_line(out, "Daemon");
    g_string_append(out, value[STATUS_DAEMON_RUNNING] ? "running" : "not running");
    start_line(out, "Backlog");
    if (status->missing_spool) {
        g_string_append(out, "unknown: there is no spool at ");
        escape_terminal(out, status->missing_spool);
    } else {
        add_records(out, value[STATUS_BACKLOG]);
    }
    if (!isnan(value[STATUS_OLDEST_WAITING])) {
        g_string_append(out, ", the oldest written ");
        add_age(out, value[STATUS_OLDEST_WAITING]);
    }
    if (value[STATUS_SETTLING] > 0) {
        start_line(out, "Unfinished runs");
        add_records(out, value[STATUS_SETTLING]);
    }
    start_line(out, "Newest record");
    add_age(out, value[STATUS_NEWEST_RECORD]);
    start_line(out, "Quarantine");
    add_records(out, value[STATUS_QUARANTINED]);
    for (size_t i = 0; i < status->ingest.reason_count; i++) {
        g_string_append_printf(out, "%s %s ", i ? "," : ":",
                               format_count((double)status->ingest.reasons[i].count).text);
        escape_terminal(out, status->ingest.reasons[i].reason);
    }
}

static void add_job_lines(GString *out, const struct status *status)
{
    const double *value = status->value;
    start_line(out, "Last job sync");
    add_age(out, value[STATUS_LAST_SYNC]);
    if (status->sync_source) {
        g_string_append(out, ", from ");
        escape_terminal(out, status->sync_source);
    }
    start_line(out, "Coverage");
    if (value[STATUS_RECENT_JOBS] > 0)
        g_string_append_printf(out, "%s of the core-hours and %s of the %s jobs",
                               format_percent(value[STATUS_CORE_HOUR_COVERAGE]).text,
                               format_percent(value[STATUS_JOB_COVERAGE]).text,
                               format_count(value[STATUS_RECENT_JOBS]).text);
    else
        g_string_append(out, "no job records");
    double days = status->recent_seconds / SECONDS_PER_DAY;
    g_string_append_printf(out, " in the last %g day%s", days, days == 1 ? "" : "s");
}

void status_render_text(GString *out, const struct status *status)
{
    add_ingest_lines(out, status);
    add_job_lines(out, status);
    if (status->value[STATUS_CAPPED] > 0) {
        start_line(out, "Capped runs");
        g_string_append_printf(out, "%s with no job record, counted for less than claimed",
                               format_count(status->value[STATUS_CAPPED]).text);
    }
    start_line(out, "Database");
    g_string_append_printf(out, "%s\n\n", format_bytes(status->value[STATUS_DATABASE_BYTES]).text);
    if (status->value[STATUS_SYNTHETIC])
        g_string_append_printf(out, "%s\n", synthetic_note);
    for (size_t i = 0; i < status->problem_count; i++) {
        g_string_append(out, "Problem: ");
        escape_terminal(out, status->problems[i]);
        g_string_append_c(out, '\n');
    }
    if (!status->problem_count)
        g_string_append(out, "No problems.\n");
}

void status_render_json(GString *out, const struct status *status)
{
    g_string_append_printf(out, "{\n  \"healthy\": %s,\n  \"problems\": [",
                           status->problem_count ? "false" : "true");
    for (size_t i = 0; i < status->problem_count; i++) {
        g_string_append(out, i ? ", " : "");
        escape_json(out, status->problems[i]);
    }
    g_string_append(out, "],\n");
    for (int i = 0; i < STATUS_MEASURES; i++) {
        double value = status->value[i];
        const char *flag = value ? "true" : "false";
        g_string_append_printf(out, "  \"%s\": %s,\n", measures[i].name,
                               isnan(value)          ? "null"
                               : measures[i].is_flag ? flag
                                                     : format_exact(value).text);
    }
    g_string_append(out, "  \"quarantine_by_reason\": {");
    for (size_t i = 0; i < status->ingest.reason_count; i++) {
        g_string_append(out, i ? ", " : "");
        escape_json(out, status->ingest.reasons[i].reason);
        g_string_append_printf(out, ": %lld", (long long)status->ingest.reasons[i].count);
    }
    g_string_append(out, "}\n}\n");
}

void status_render_prometheus(GString *out, const struct status *status)
{
    start_gauge(out, "problems", "What 'mpicensus status' finds wrong; 0 if all is well.");
    g_string_append_printf(out, "mpicensus_problems %zu\n", status->problem_count);
    /* The node exporter serves a file that is no longer rewritten as if it were new. */
    start_gauge(out, "status_timestamp_seconds", "When these gauges were made, in Unix time.");
    g_string_append_printf(out, "mpicensus_status_timestamp_seconds %.0f\n", floor(clock_now()));
    for (int i = 0; i < STATUS_MEASURES; i++) {
        if (isnan(status->value[i]))
            continue;
        start_gauge(out, measures[i].name, measures[i].help);
        g_string_append_printf(out, "mpicensus_%s %s\n", measures[i].name,
                               format_exact(status->value[i]).text);
    }
    if (status->ingest.reason_count)
        start_gauge(out, "quarantine_by_reason", "Records in the quarantine, by reason.");
    for (size_t i = 0; i < status->ingest.reason_count; i++) {
        g_string_append(out, "mpicensus_quarantine_by_reason{reason=");
        escape_json(out, status->ingest.reasons[i].reason); /* one word, so quoted as in JSON */
        g_string_append_printf(out, "} %lld\n", (long long)status->ingest.reasons[i].count);
    }
    if (status->usage) {
        start_gauge(out, "usage_period_seconds", "Runs that started within this time are recent.");
        g_string_append_printf(out, "mpicensus_usage_period_seconds %s\n%s",
                               format_exact(status->recent_seconds).text, status->usage->str);
    }
}
