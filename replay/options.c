/* The replay's command line. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/parse.h"
#include "build_info.h"
#include "replay/replay.h"

static const char HELP[] =
    "usage: LAUNCHER %1$s PROFILE --out RESULTS [OPTION...]\n"
    "       LAUNCHER %1$s PROFILE --verify FILE [OPTION...]\n"
    "\n"
    "Measures the cells of a profile from 'mpicensus tune profile' under the default of %2$s\n"
    "and under each of its algorithms. It also finds the eager limit, and fits latency and\n"
    "bandwidth on each side of it. 'mpicensus tune emit' turns the results into a tuning file.\n"
    "Start it as your jobs start, on idle nodes, with as many ranks as the largest cell has.\n"
    "\n"
    "Options:\n"
    "  --out RESULTS          The JSON file to write.\n"
    "  --verify FILE          Compare this tuning file with the default instead.\n"
    "  --max-seconds SECONDS  When to stop and keep what there is. The default is 10min.\n"
    "  --precision FRACTION   Repeat until each 95%% confidence interval reaches no further than\n"
    "                         this on either side. The default is 2%%.\n"
    "  --max-bytes BYTES      Skip cells that need a larger buffer; each rank has two. The\n"
    "                         default is 256MiB, and the most is 1GiB.\n"
    "  --help, --version\n";

static const struct replay_options DEFAULTS = {
    .max_seconds = 600, .precision = 0.02, .max_bytes = 256 << 20};
static const double MOST_BYTES = 1 << 30;

enum { OUT = 'o', VERIFY = 'v', SECONDS = 's', PRECISION = 'p', BYTES = 'b', VERSION = 'V' };

static const struct option known[] = {
    {"out", required_argument, NULL, OUT},
    {"verify", required_argument, NULL, VERIFY},
    {"max-seconds", required_argument, NULL, SECONDS},
    {"precision", required_argument, NULL, PRECISION},
    {"max-bytes", required_argument, NULL, BYTES},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {0},
};

static int read_amount(int (*parse)(const char *, double *, struct error *), const char *name,
                       double *value, struct error *err)
{
    if (parse(optarg, value, err) < 0)
        return error_usage(err, "--%s: %s", name, err->text);
    return *value > 0 ? 0 : error_usage(err, "--%s must be above 0", name);
}

static int read_option(int letter, const char *word, struct replay_options *options,
                       struct error *err)
{
    switch (letter) {
    case OUT:
        options->out_path = optarg;
        return 0;
    case VERIFY:
        options->verify_path = optarg;
        return 0;
    case SECONDS:
        return read_amount(parse_seconds, "max-seconds", &options->max_seconds, err);
    case PRECISION:
        return read_amount(parse_fraction, "precision", &options->precision, err);
    case BYTES:
        return read_amount(parse_bytes, "max-bytes", &options->max_bytes, err);
    case 'h':
        printf(HELP, program_invocation_short_name, library_facts.name);
        exit(EXIT_SUCCESS);
    case VERSION:
        printf("%s " MPICENSUS_VERSION "\n", program_invocation_short_name);
        exit(EXIT_SUCCESS);
    case ':':
        return error_usage(err, "%s needs a value", word);
    default:
        return error_usage(err, "there is no option %s", word);
    }
}

int options_read(int argc, char **argv, struct replay_options *options, struct error *err)
{
    *options = DEFAULTS;
    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;)
        if (read_option(letter, argv[optind - 1], options, err) < 0)
            return -1;
    if (argc - optind != 1)
        return error_usage(err, "name one profile");
    options->profile_path = argv[optind];
    if (!options->out_path && !options->verify_path)
        return error_usage(err, "name the results with --out, or a tuning file with --verify");
    if (file_is_same(options->out_path, options->profile_path) ||
        file_is_same(options->out_path, options->verify_path))
        return error_usage(err, "--out would replace a file that the replay reads");
    if (options->max_bytes > MOST_BYTES)
        return error_usage(err, "--max-bytes must be at most 1GiB");
    return 0;
}
