/* The replay benchmark: measures the cells of a tuning profile on the MPI library that it is built
 * for. docs/tuning.md describes the method. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "replay/control.h"
#include "replay/replay.h"
#include "replay/team.h"

enum { EXIT_USAGE = 2 };
/* Of --max-seconds: the most for point-to-point, and what is kept back for ending. */
static const double P2P_SHARE = 0.3, ENDING_SHARE = 0.03;

static int read_version(struct results *results, struct error *err)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    if (!g_str_has_prefix(text, library_facts.version_start))
        return error_set(err, "this replay is for %s, but the library says that it is %.*s",
                         library_facts.name, (int)strcspn(text, "\n"), text);
    const char *version = text + strlen(library_facts.version_start);
    version += strspn(version, " \t");
    results->library = g_strdup(library_facts.name);
    results->library_version = g_strndup(version, strcspn(version, ", \n"));
    return 0;
}

static int prepare_library(struct replay *replay, struct error *err)
{
    Dl_info found;
    void *symbol = dlsym(RTLD_DEFAULT, library_facts.symbol);
    struct results *results = &replay->results;
    if (!symbol || !dladdr(symbol, &found) ||
        !(results->library_path = realpath(found.dli_fname, NULL)))
        return error_set(err, "cannot find the file of %s: link the replay to its shared library",
                         library_facts.name);
    struct library_file file = {0};
    if (library_file_read(results->library_path, &file, err) == 0) {
        results->library_hash = g_strdup(library_file_hash(&file).text);
        results->verified = g_strdup(replay->options.verify_path);
        replay->library = library_prepare(&file, replay->options.verify_path, err);
    }
    library_file_free(&file);
    return replay->library ? 0 : -1;
}

/* All that comes before MPI_Init, which a bad tuning file would crash. */
static int prepare(struct replay *replay, int argc, char **argv, struct error *err)
{
    if (options_read(argc, argv, &replay->options, err) < 0 ||
        profile_read(replay->options.profile_path, &replay->profile, err) < 0 ||
        read_version(&replay->results, err) < 0 || prepare_library(replay, err) < 0)
        return -1;
    control_start();
    return 0;
}

/* So that a long replay does not end by finding that it cannot keep its results. */
static int check_writable(const char *path, struct error *err)
{
    char *copy = g_strdup(path);
    bool writable =
        access(path, F_OK) == 0 ? access(path, W_OK) == 0 : access(dirname(copy), W_OK | X_OK) == 0;
    int result = writable ? 0 : error_errno(err, "cannot write %s", path);
    free(copy);
    return result;
}

static int start(struct replay *replay, struct error *err)
{
    struct results *results = &replay->results;
    results->ranks = team_size(MPI_COMM_WORLD);
    int result = library_start(replay->library, err);
    results->nodes = team_nodes(MPI_COMM_WORLD);
    results->bypassed_by = g_strdup(library_bypassed_by((int)results->nodes));
    if (result == 0 && replay->rank == 0 && replay->options.out_path)
        result = check_writable(replay->options.out_path, err);
    return result < 0 ? -1 : plan_make(replay, err);
}

static int measure(struct replay *replay, struct error *err)
{
    double now = clock_elapsed();
    double deadline = replay->started + (1 - ENDING_SHARE) * replay->options.max_seconds;
    if (!replay->options.verify_path) {
        if (replay->rank == 0)
            notice("measuring point-to-point");
        if (p2p_measure(replay, now + P2P_SHARE * (deadline - now), err) < 0)
            return -1;
    }
    collectives_measure(replay, deadline);
    return 0;
}

static int finish(struct replay *replay, struct error *err)
{
    const char *path = replay->options.out_path;
    plan_drop_unmeasured(&replay->results);
    notice("done after %s", format_seconds(clock_elapsed() - replay->started).text);
    if (path && results_write(path, &replay->results, err) < 0)
        return -1;
    return summary_print(replay, err);
}

static int run(struct replay *replay, int prepared, struct error *err)
{
    if (team_agree(prepared, err) < 0 || team_agree(start(replay, err), err) < 0 ||
        measure(replay, err) < 0)
        return -1;
    return team_agree(replay->rank == 0 ? finish(replay, err) : 0, err);
}

int main(int argc, char **argv)
{
    /* A preloaded collector reads this at the first MPI call. The replay's calls are not the site's
     * traffic, and would rank themselves in the next profile. */
    setenv("AP_DISABLE", "1", true);

    struct replay replay = {.started = clock_elapsed()};
    struct error err = {0};
    int prepared = prepare(&replay, argc, argv, &err);
    MPI_Init(NULL, NULL);
    replay.rank = team_rank(MPI_COMM_WORLD);
    int result = run(&replay, prepared, &err);
    if (result < 0 && replay.rank == 0) {
        notice("%s", err.text);
        if (err.usage)
            fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    }
    fflush(stdout);
    MPI_Finalize();
    results_free(&replay.results);
    profile_free(&replay.profile);
    return result == 0 ? EXIT_SUCCESS : err.usage ? EXIT_USAGE : EXIT_FAILURE;
}
