"""PAPI events, memory and CPU time."""
from functools import cache

import pytest
from pytest import approx

from support.collector import (UNAVAILABLE, WITH_PAPI, any_mpi, observe, program, restricted,
                               unharmed)
from support.mpi import MPIS, execute
from support.paths import BUILD

TOUCHED_BYTES = 200 << 20
CLOCK, FAULTS = "perf::TASK-CLOCK", "perf::PAGE-FAULTS"


@cache
def is_possible(scenario):
    """There is no launcher, since Hydra now and then reports another code than the rank's."""
    done = execute([program(MPIS[0], "papi_user.c"), scenario], cwd=BUILD, code=None)
    return done.returncode != UNAVAILABLE


@pytest.fixture
def events():
    if not is_possible("kernel"):
        pytest.skip("the kernel lets this user count no events")


@pytest.fixture
def papi():
    if not is_possible("itself"):
        pytest.skip("PAPI counts no events on this machine")


def touch_memory(census, mpi, *prefix, **env):
    return observe(census, mpi, *prefix, program(mpi, "papi_user.c"), "collector", env=env)


def assert_memory_and_cpu_time(seen):
    ranks = seen.record["ranks"]
    assert all(TOUCHED_BYTES < peak < 2 * TOUCHED_BYTES for peak in ranks["peak_bytes"])
    assert seen.stated("cpu") <= sum(ranks["cpu_ns"]) / 1e9 < seen.stated("cpu") + 2


def test_default_events(census, mpi, events):
    seen = touch_memory(census, mpi)
    counters = seen.record["counters"]
    assert counters.get("PAPI_TOT_INS", 0) > 2 * TOUCHED_BYTES / 1024 or counters[CLOCK] > 0
    assert_memory_and_cpu_time(seen)


@any_mpi
@pytest.mark.parametrize("source", ["variable", "site-file", "both"])
def test_a_list_of_events(census, mpi, events, source):
    wanted = f"{CLOCK},NO_SUCH_EVENT,{FAULTS}"
    site = census.folder / "collector.conf"
    site.write_text(f"events = {wanted if source == 'site-file' else 'perf::CONTEXT-SWITCHES'}\n")
    env = {"AP_EVENTS": wanted} if source != "site-file" else {}
    seen = touch_memory(census, mpi, **env, AP_SITE_FILE=site if source != "variable" else "none")
    assert set(seen.record["counters"]) == {CLOCK, FAULTS}
    assert seen.record["counters"][CLOCK] / 1e9 == approx(seen.stated("cpu"), rel=0.3)


@any_mpi
def test_disable_hpm_leaves_papi_unloaded(census, mpi):
    seen = touch_memory(census, mpi, **WITH_PAPI, AP_DISABLE_HPM=1, LD_DEBUG="files")
    assert "libmpicensus" in seen.done.stderr and "libpapi" not in seen.done.stderr
    assert not seen.record.get("counters")
    assert_memory_and_cpu_time(seen)


@any_mpi
def test_forbidden_events_are_unknown_and_leave_papi_unloaded(census, mpi):
    seen = touch_memory(census, mpi, *restricted("no-counters"), LD_DEBUG="files")
    assert "libmpicensus" in seen.done.stderr and "libpapi" not in seen.done.stderr
    assert not seen.record.get("counters")
    assert_memory_and_cpu_time(seen)


@pytest.mark.parametrize("flags", [("-Wl,--no-as-needed", "-lpapi"), ()], ids=["linked", "late"])
def test_a_program_that_uses_papi_itself(census, mpi, papi, flags):
    seen = unharmed(census, mpi, program(mpi, "papi_user.c", *flags), "itself", env=WITH_PAPI)
    assert seen.done.stdout == "counted\n" * 2
    assert seen.run("status") == "complete" and seen.calls["MPI_Barrier"].calls == 2
