"""Under any hardship a program behaves as without the collector, and does not hang."""
import os
import re
import shutil
import stat

import pytest

from support.collector import (SHARED, WITH_PAPI, any_mpi, observe, program, restricted, serial,
                               unharmed, with_private_mounts)
from support.mpi import execute
from support.paths import COLLECTOR

VARIABLES = ["AP_DISABLE", "AP_SPOOL", "AP_SNAPSHOT", "AP_OUTPUT_LOCAL", "AP_OUTPUT_SYS",
             "AP_DISABLE_HPM", "AP_EVENTS", "AP_MPIT", "AP_SAMPLE_POLLS", "AP_SITE_FILE",
             "AP_DEBUG_LEVEL"]
NONSENSE = {"empty": "", "negative": "-1", "huge": "9" * 40, "tiny": "1e-300", "nan": "nan",
            "format": "%s%n%999999d", "long": "x,/" * 20000, "binary": "\udcff\x01\n\"\\"}


def witness(mpi, *flags):
    return program(mpi, "witness.c", "-rdynamic", "-lm", *flags)


def assert_counted(seen, ranks=2):
    assert seen.run("status, ranks_recorded") == ("complete", ranks)
    seen.assert_moved({"MPI_Allreduce": (10 * ranks, 40 * ranks, 40 * ranks, [4] * 10 * ranks)})


def endure(census, mpi, hardship):
    """The layer behind the collector also lets the witness check errno."""
    return unharmed(census, mpi, witness(mpi), hardship, behind=program(mpi, "behind.c", *SHARED),
                    env=WITH_PAPI | {"UCX_LOG_LEVEL": "fatal"})  # its complaints carry the time


@pytest.mark.parametrize("hardship", ["none", "closed-streams", "reused-descriptors", "signals",
                                      "fork", "trapped-arithmetic", "finalize-at-exit", "exec",
                                      "pthread-exit", "small-files"])
def test_hardship_that_leaves_the_record_whole(census, mpi, hardship):
    assert_counted(endure(census, mpi, hardship))


@pytest.mark.parametrize("hardship", ["no-files", "tiny-files", "tiny-files-later",
                                      "no-descriptors", "no-descriptors-later"])
def test_hardship_that_may_cost_the_record(census, mpi, hardship):
    seen = endure(census, mpi, hardship)
    assert len(os.listdir(census.spool)) == len(seen.records), "a broken file was left"
    if seen.records:
        assert_counted(seen, seen.run("ranks_recorded"))


@any_mpi
def test_umask(census, mpi):
    seen = unharmed(census, mpi, "sh", "-c", 'umask 077; exec "$0"', witness(mpi))
    assert "umask 77" in seen.done.stdout
    assert [stat.S_IMODE(path.stat().st_mode) for path in census.spool.iterdir()] == [0o640]
    assert_counted(seen)


@any_mpi
@pytest.mark.parametrize("spool", ["missing", "file", "fifo", "loop"])
def test_a_spool_that_is_no_folder(census, mpi, spool):
    (census.folder / "file").touch()
    os.mkfifo(census.folder / "fifo")
    (census.folder / "loop").symlink_to("loop")
    before = set(census.folder.iterdir())
    unharmed(census, mpi, witness(mpi), env={"AP_SPOOL": census.folder / spool})
    assert set(census.folder.iterdir()) == before


@any_mpi
@pytest.mark.parametrize("script", [
    "mount -t tmpfs -o ro none spool",
    "mount -t tmpfs -o size=4k none spool; head -c 4096 /dev/zero >spool/filler",
    "mount -t tmpfs -o nr_inodes=1 none spool",
], ids=["read-only", "full", "no-inodes"])
def test_a_spool_that_takes_nothing(census, mpi, script):
    """The listing at the end shows any file that was left half written."""
    unharmed(census, mpi, *with_private_mounts(script), "sh", "-c", '"$0" && ls -A spool',
             witness(mpi), ranks=1)


@any_mpi
@pytest.mark.parametrize("restriction", ["no-rename", "stalled-rename"])
def test_a_spool_that_fails_or_stalls(census, mpi, restriction):
    seen = unharmed(census, mpi, *restricted(restriction), witness(mpi), timeout=30)
    assert not seen.records


@any_mpi
def test_an_abort_is_not_held_up_by_a_stalled_spool(census, mpi):
    seen = observe(census, mpi, *restricted("stalled-rename"), program(mpi, "endings.c"), "abort",
                   code=7, timeout=30)
    assert not seen.records


@pytest.mark.parametrize("restriction, records", [("no-memfd", 2), ("no-random", 1),
                                                  ("no-counters", 1)])
def test_without_a_kernel_service(census, mpi, restriction, records):
    seen = unharmed(census, mpi, *restricted(restriction), witness(mpi))
    assert len(seen.records) == records
    assert_counted(seen)
    assert seen.run("nodes") == 1


def test_address_sanitizer(census, mpi):
    assert_counted(unharmed(census, mpi, witness(mpi, "-fsanitize=address"),
                            env={"ASAN_OPTIONS": "detect_leaks=0"}))


def test_address_sanitizer_without_mpi_or_options(census):
    unharmed(census, None, serial("weak_probe.c", "-fsanitize=address"))


def test_a_missing_back_end(census, mpi):
    alone = shutil.copy(COLLECTOR, census.folder)
    assert not unharmed(census, mpi, witness(mpi), env={"LD_PRELOAD": alone}).records


@any_mpi
@pytest.mark.parametrize("kind", NONSENSE)
def test_nonsense_in_every_variable(census, mpi, kind):
    """All at once, and then without those that could hide the rest by turning it all off."""
    unharmed(census, mpi, witness(mpi), env=dict.fromkeys(VARIABLES[:-1], NONSENSE[kind]))
    switches = ("AP_DISABLE", "AP_SPOOL", "AP_OUTPUT_SYS")
    seen = observe(census, mpi, witness(mpi),
                   env={name: NONSENSE[kind] for name in VARIABLES if name not in switches})
    assert_counted(seen)


@any_mpi
def test_a_deleted_executable(census, mpi):
    copy = shutil.copy(witness(mpi), census.folder / "solver")
    seen = observe(census, mpi, copy, "deleted", ranks=1)
    assert seen.record["executable"] == str(copy)
    assert_counted(seen, ranks=1)


@any_mpi
def test_an_executable_whose_path_is_not_text(census, mpi):
    copy = shutil.copy(witness(mpi), census.folder / 'caf\udce9 "é"\\\n\x1b')
    seen = unharmed(census, mpi, copy)
    assert seen.record["executable"] == f'{census.folder}/caf\ufffd "é"\\\n\x1b'
    assert_counted(seen)


def test_a_process_without_mpi_is_left_alone(census):
    def system_calls(preload):
        trace = execute(["strace", "-f", "-E", f"LD_PRELOAD={preload}", "-E", "AP_DEBUG_LEVEL=1",
                         "-E", f"AP_SPOOL={census.spool}", "true"], cwd=census.folder).stderr
        return (set(re.findall(r"^(\w+)\(", trace, re.MULTILINE)),
                set(re.findall(r'^\w+\((?:AT_FDCWD, )?"([^"]*)"', trace, re.MULTILINE)))

    (bare_calls, bare_files), (calls, files) = system_calls(""), system_calls(COLLECTOR)
    assert calls == bare_calls
    assert files - bare_files == {str(COLLECTOR)}


@any_mpi
def test_a_layer_over_files_never_sees_the_collectors_descriptors(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "endings.c"), "at-once",
                    behind=serial("file_layer.c", *SHARED, "-U_FORTIFY_SOURCE"))
    assert seen.done.stdout.count("0 calls on descriptors") == 2
    assert seen.run("status") == "complete"
