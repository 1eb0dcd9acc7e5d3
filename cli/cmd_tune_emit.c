#include "base/parse.h"
#include "cli/command.h"
#include "tune/emit.h"
#include "tune/rules.h"

static const struct option_spec options[] = {
    {"out", "FILE", NULL, "The tuning file to write. MPICH also gets FILE.device."},
    {"min-gain", "FRACTION", NULL, "The gain that a rule must surely have. The default is 5%."},
    {"library", "FILE", NULL,
     "The MPI library that was measured, if it is not where the replay found it."},
    {0},
};

static int run(struct invocation *call, struct error *err)
{
    struct emit_options chosen = {.results_path = call->operands[0],
                                  .out_path = option_value(call, "out"),
                                  .library_path = option_value(call, "library"),
                                  .least_gain = RULES_LEAST_GAIN};
    const char *least_gain = option_value(call, "min-gain");
    if (least_gain && parse_fraction(least_gain, &chosen.least_gain, err) < 0)
        return error_in_option(err, "min-gain");
    if (!chosen.out_path || !*chosen.out_path)
        return error_usage(err, "name the file to write with --out");
    return emit(&chosen, err);
}

const struct command command_tune_emit = {
    .name = "tune emit",
    .summary = "write the tuning file that an MPI library loads",
    .operands = "RESULTS",
    .description =
        "Turns the results of the replay benchmark into a complete MPICH selection file, or into "
        "Open MPI dynamic rules. It prints the rules, the core-hours that they should save in a "
        "year, and the variables to set.\n\n"
        "A rule covers only the sizes and the communicator size that were measured, and only where "
        "its gain is beyond the noise. Every other call keeps the library's default. An algorithm "
        "that could abort a legal call or reorder a non-commutative operation is guarded or "
        "withheld. Where nothing beats the default, no file is written.",
    .examples = "mpicensus tune emit results.json --out tuning.json\n"
                "# Then measure the file against the default:\n"
                "srun -n 256 mpicensus-replay-mpich profile.json --verify tuning.json",
    .least_operands = 1,
    .most_operands = 1,
    .options = {options},
    .run = run,
};
