#include "ingest/daemon/daemon.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/daemon/ingest.h"

static const double LEAST_POLL_SECONDS = 0.01;
static const double NAP_SECONDS = 0.1; /* the longest that a signal waits to be seen */
static const double LONGEST_REST_SECONDS = 15;
static const double SUMMARY_SECONDS = 60;

static volatile sig_atomic_t stopping, reloading, interrupted;

static void on_signal(int number)
{
    if (number == SIGHUP)
        reloading = 1;
    else
        stopping = 1;
    interrupted = 1;
}

static void take_signals(bool reloads)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    if (reloads)
        sigaction(SIGHUP, &action, NULL);
    /* A limit on file sizes or a closed log is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

int daemon_run_once(const struct config *config, struct error *err)
{
    take_signals(false);
    struct ingest *ingest = ingest_new(config, err);
    if (!ingest || ingest_open(ingest, &interrupted, err) < 0) {
        ingest_free(ingest);
        return -1;
    }
    int left;
    do
        left = ingest_pass(ingest, PASS_ONCE, err);
    while (left > 0 && !stopping);
    g_autoptr(GString) summary = g_string_new(NULL);
    if (ingest_summary(ingest, summary) || left >= 0)
        puts(summary->str);
    ingest_free(ingest);
    return left > 0 ? error_set(err, "stopped by a signal; the rest stays in the spool") : left;
}

struct daemon {
    struct ingest *ingest;
    double poll_seconds, summary_due;
    struct error failure; /* the last one said; empty while all is well */
};

static void pause_until(double end)
{
    while (!interrupted && clock_elapsed() < end)
        usleep((useconds_t)(fmax(0, fmin(NAP_SECONDS, end - clock_elapsed())) * 1e6));
}

static void summarise(struct daemon *daemon)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    if (ingest_summary(daemon->ingest, summary)) {
        notice("%s", summary->str);
        daemon->summary_due = clock_elapsed() + SUMMARY_SECONDS;
    }
}

static void adopt(struct daemon *daemon, struct ingest *ingest, const struct config *config)
{
    ingest_free(daemon->ingest);
    daemon->ingest = ingest;
    daemon->poll_seconds = fmax(LEAST_POLL_SECONDS, config_number(config, "ingest.poll"));
}

static void reload_settings(struct daemon *daemon, config_reloader *reload, void *context)
{
    struct error err;
    const struct config *config = reload(context, &err);
    struct ingest *ingest = config ? ingest_new(config, &err) : NULL;
    if (!ingest) {
        notice("%s; the old configuration stays", err.text);
        return;
    }
    summarise(daemon);
    adopt(daemon, ingest, config);
    notice("reloaded the configuration");
}

/* A failure that repeats is logged only once. */
static void poll_once(struct daemon *daemon)
{
    struct error err;
    double started = clock_elapsed();
    int left = ingest_open(daemon->ingest, &interrupted, &err);
    if (left == 0)
        left = ingest_pass(daemon->ingest, PASS_DAEMON, &err);
    if (left < 0 && !interrupted && strcmp(err.text, daemon->failure.text) != 0) {
        notice("%s; nothing is lost, and ingest keeps trying", err.text);
        daemon->failure = err;
    } else if (left >= 0 && *daemon->failure.text) {
        notice("working again");
        *daemon->failure.text = '\0';
    }
    if (clock_elapsed() >= daemon->summary_due)
        summarise(daemon);
    /* A retry reads all waiting files again, so there is a pause before it. */
    double rest = left < 0 ? fmin(clock_elapsed() - started, LONGEST_REST_SECONDS) : 0;
    if (left <= 0)
        pause_until(clock_elapsed() + fmax(daemon->poll_seconds, rest));
}

int daemon_run(const struct config *config, config_reloader *reload, void *context,
               struct error *err)
{
    take_signals(true);
    struct ingest *ingest = ingest_new(config, err);
    if (!ingest || ingest_open(ingest, &interrupted, err) < 0 ||
        ingest_open_spools(ingest, err) < 0) {
        ingest_free(ingest);
        return -1;
    }
    struct daemon daemon = {0};
    adopt(&daemon, ingest, config);
    notice("loading records into %s", config_text(config, "site.db"));
    for (interrupted = 0; !stopping; interrupted = 0) {
        if (reloading) {
            reloading = 0;
            reload_settings(&daemon, reload, context);
        }
        poll_once(&daemon);
    }
    summarise(&daemon);
    ingest_free(daemon.ingest);
    notice("stopped");
    return 0;
}
