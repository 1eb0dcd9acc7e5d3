"""Every variable of the collector and every key of its site file."""
import os
import pwd

import pytest

from support.census import tool
from support.collector import (any_mpi, observe, program, read_records, unharmed,
                               with_private_mounts)
from support.mpi import launch
from support.paths import COLLECTOR

USER = pwd.getpwuid(os.getuid()).pw_name
CPUS = sorted(os.sched_getaffinity(0))
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def workload(census, mpi, **env):
    return unharmed(census, mpi, program(mpi, "workload.c"), env=env)


def site_file(census, text):
    path = census.folder / "collector.conf"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("value, records", [("1", 0), ("0", 1), ("", 1)])
def test_disable(census, mpi, value, records):
    assert len(workload(census, mpi, AP_DISABLE=value).records) == records


@any_mpi
@pytest.mark.parametrize("local, system", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_where_the_record_goes(census, mpi, local, system):
    seen = workload(census, mpi, AP_OUTPUT_LOCAL=local, AP_OUTPUT_SYS=system)
    here = list(census.folder.glob("*.mpicensus"))
    assert (len(here), len(seen.records)) == (local, system)
    for record in here:
        assert "MPI_Allreduce" in tool("show", record).stdout


@any_mpi
def test_a_local_record_needs_no_spool(census, mpi):
    workload(census, mpi, AP_OUTPUT_LOCAL=1, AP_SPOOL=census.folder / "missing")
    assert len(read_records(census.folder)) == 1


@any_mpi
def test_a_relative_spool_outlasts_a_change_of_directory(census, mpi):
    witness = program(mpi, "witness.c", "-rdynamic", "-lm")
    assert observe(census, mpi, witness, "chdir", env={"AP_SPOOL": "spool"}).records


@any_mpi
def test_shard_folders_are_used(census, mpi):
    for shard in range(256):
        (census.spool / f"{shard:02x}").mkdir()
    seen = workload(census, mpi)
    name = seen.record["id"]
    assert (census.spool / name[:2] / f"{name}.mpicensus").exists()
    assert seen.run("status") == "complete"


@any_mpi
@pytest.mark.parametrize("env, word", [({}, ".mpicensus"), ({"AP_DISABLE": 1}, "AP_DISABLE"),
                                       ({"AP_SPOOL": "/no/such/spool"}, "/no/such/spool")])
def test_debug_level_says_what_and_why(census, mpi, env, word):
    seen = observe(census, mpi, program(mpi, "workload.c"), env=env | {"AP_DEBUG_LEVEL": 1})
    assert word in seen.done.stderr and not seen.done.stdout


@any_mpi
def test_snapshots_can_be_turned_off(census, mpi):
    """A snapshot would be due within the program's two seconds."""
    seen = observe(census, mpi, program(mpi, "endings.c"), "kill-later", code=None,
                   env={"AP_SNAPSHOT": 0})
    assert not seen.records


@any_mpi
@pytest.mark.parametrize("layout", ["spool = {}\n", "\ufeff# comment\r\n\r\n  SPOOL={}  \r\n",
                                    "nonsense\nunknown = 1\nspool = {}"])
def test_site_spool(census, mpi, layout):
    settings = site_file(census, layout.format(census.spool))
    launch(mpi, program(mpi, "workload.c"), cwd=census.folder,
           env={"LD_PRELOAD": COLLECTOR, "AP_SITE_FILE": settings})
    assert len(read_records(census.spool)) == 1


@any_mpi
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_the_site_switch_works_in_utf_16(census, mpi, encoding):
    settings = census.folder / "site.conf"
    settings.write_text("disable = yes\r\n", encoding=encoding)
    assert not observe(census, mpi, program(mpi, "workload.c"),
                       env={"AP_SITE_FILE": settings}).records


@any_mpi
@pytest.mark.parametrize("text, records", [
    ("spool = /no/such/spool", 1),
    ("disable = yes", 0),
    ("disable = 1", 0),
    ("disable = no", 1),
    ("#disable = yes", 1),
    ("skip_executables = other workload", 0),
    ("skip_executables = work*", 0),
    ("skip_executables = /*/programs/*", 0),
    ("skip_executables = work load /workload", 1),
    (f"skip_users = user1 {USER}", 0),
    (f"skip_users = {os.getuid()}", 0),
    (f"skip_users = {USER}x x{USER}", 1),
], ids=str)
def test_site_switches(census, mpi, text, records):
    seen = workload(census, mpi, AP_SITE_FILE=site_file(census, text + "\n"), AP_DISABLE=0)
    assert len(seen.records) == records


@any_mpi
@pytest.mark.parametrize("name", ["missing", "spool", "fifo", "/dev/zero"])
def test_a_site_file_that_is_no_file(census, mpi, name):
    os.mkfifo(census.folder / "fifo")
    assert workload(census, mpi, AP_SITE_FILE=census.folder / name).records


@any_mpi
@pytest.mark.parametrize("env, job", [
    ({}, None),
    ({"SLURM_JOB_ID": 17, "SLURM_CLUSTER_NAME": "testbed", "SLURM_JOB_ACCOUNT": "physics",
      "SLURM_RESTART_COUNT": 2},
     {"scheduler": "slurm", "id": "17", "cluster": "testbed", "project": "physics", "restart": 2}),
    ({"PBS_JOBID": "18.server"}, {"scheduler": "pbs"}),
], ids=["none", "slurm", "pbs"])
def test_job(census, mpi, env, job):
    seen = workload(census, mpi, **env)
    if job is None:
        assert "id" not in seen.record.get("job", {})
    else:
        assert job.items() <= seen.record["job"].items()
        assert seen.run("job_id").startswith("17" if "SLURM_JOB_ID" in env else "18")
    assert seen.run("user") == USER


def test_thread_levels(census, mpi):
    seen = observe(census, mpi, program(mpi, "features.c"), "communicators")
    assert seen.run("thread_required, thread_provided") == ("funneled", "funneled")
    assert census.row("SELECT count(*), sum(calls), min(seconds) > 0 FROM calls"
                      " WHERE class = 'comm' AND function <> 'MPI_Comm_free'") == (5, 10, 1)


def test_only_tuning_variables_are_recorded(census, mpi):
    tuning = {"openmpi": {"OMPI_MCA_coll_tuned_allreduce_algorithm": "3"}}.get(
        mpi, {"MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM": "recursive_doubling"})
    secrets = dict.fromkeys(["API_TOKEN", "SLURM_JWT", "MPI_PASSWORD"], "hunter2")
    seen = observe(census, mpi, program(mpi, "workload.c"), "--key=hunter2", env=tuning | secrets)
    assert tuning.items() <= seen.record["settings"].items()
    assert "hunter2" not in str(seen.record) and "precondition" not in str(seen.record)


def test_mpit_adds_settings_and_keeps_the_thread_level(census, mpi):
    witness = program(mpi, "witness.c", "-rdynamic", "-lm")
    plain = unharmed(census, mpi, witness).record.get("settings", {})
    census.ingest()
    assert len(unharmed(census, mpi, witness, env={"AP_MPIT": 1}).record["settings"]) > len(plain)


def test_mpit_leaves_the_tool_interface_to_a_program_that_uses_it(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "features.c"), "tool-interface", env={"AP_MPIT": 1})
    assert seen.run("status, thread_provided") == ("complete", "multiple")


def with_affinity(census, mpi, masks):
    """Each rank takes the mask at its place."""
    script = f'set -- {masks}; shift "${{PMI_RANK:-$PMIX_RANK}}"; exec taskset -c "$1" "$0"'
    return observe(census, mpi, "sh", "-c", script, program(mpi, "workload.c"))


@two_cpus
@pytest.mark.parametrize("masks, cores", [("{0} {0}", 1), ("{0} {1}", 2), ("{0},{1} {0},{1}", 2)],
                         ids=["shared", "bound", "unbound"])
def test_cores_are_the_union_of_the_masks(census, mpi, masks, cores):
    seen = with_affinity(census, mpi, masks.format(*CPUS))
    assert seen.record["cores"] == cores
    core_hours, seconds = seen.run("core_hours, seconds")
    assert core_hours == pytest.approx(cores * seconds / 3600)


@two_cpus
@any_mpi
@pytest.mark.parametrize("unit, cores", [("thread", 2), ("core", 1)])
def test_cpu_unit(census, mpi, unit, cores):
    """The two CPUs are made to look like the threads of one core."""
    (census.folder / "siblings").write_text("{},{}\n".format(*CPUS))
    lists = [f"/sys/devices/system/cpu/cpu{cpu}/topology/{name}" for cpu in CPUS[:2]
             for name in ("thread_siblings_list", "core_cpus_list")]
    prefix = with_private_mounts("; ".join(f"mount --bind siblings {path}" for path in lists))
    seen = observe(census, mpi, *prefix, "taskset", "-c", "{},{}".format(*CPUS),
                   program(mpi, "endings.c"), "at-once", ranks=1,
                   env={"AP_SITE_FILE": site_file(census, f"cpu_unit = {unit}\n")})
    assert seen.record["cores"] == cores
