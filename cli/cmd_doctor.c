#include "cli/command.h"
#include "site/doctor.h"

static int run(struct invocation *call, struct error *err)
{
    (void)err;
    struct doctor doctor = {.config = call->config,
                            .config_path = invocation_config_path(call),
                            .launcher = config_text(call->config, "doctor.launcher"),
                            .mpi = config_text(call->config, "doctor.mpi"),
                            .timeout_seconds = config_number(call->config, "doctor.timeout")};
    return doctor_examine(&doctor) > 0;
}

static const struct option_spec options[] = {
    OPTION_DB,
    {"spool", "DIR", "ingest.spool", "A spool. May be repeated."},
    {"launcher", "COMMAND", "doctor.launcher", NULL},
    {"mpi", "mpich|openmpi", "doctor.mpi", NULL},
    {"timeout", "SECONDS", "doctor.timeout", NULL},
    {0}};

const struct command command_doctor = {
    .name = "doctor",
    .summary = "check a live site, and say how to fix each fault",
    .description =
        "Checks the database, the spools, disk space, the daemon, the collector's files, the "
        "scheduler, the mail server and the recurring tasks. For each MPI in PATH it starts a real "
        "run of two ranks, and follows it into the database, where it stays. If no daemon is "
        "running, it loads the spool once itself.\n\n"
        "It sends no mail. The exit code is 1 if there is a fault; a warning does not change it.",
    .examples = "mpicensus doctor\n"
                "# Try the run on compute nodes\n"
                "mpicensus doctor --launcher 'srun --mpi=pmi2 -N 2 -n 2' --mpi mpich",
    .options = {options},
    .run = run,
};
