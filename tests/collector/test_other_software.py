"""The collector beside other tools, sanitizers and layers that stand between a program and MPI."""
import os
import shutil

import pytest

from support.collector import (PROGRAMS, SHARED, any_mpi, mpi_library, observe, program, serial,
                               unharmed)
from support.mpi import execute
from support.paths import COLLECTOR, ROOT, TOOL


def counts(seen):
    return {name: calls.calls for name, calls in seen.calls.items()}


@pytest.mark.parametrize("order", [1, -1], ids=["tool-first", "collector-first"])
def test_a_tool_like_darshan_works_and_its_own_calls_are_not_counted(census, mpi, order):
    workload = program(mpi, "workload.c")
    preload = [program(mpi, "io_tool.c", *SHARED), COLLECTOR][::order]
    seen = observe(census, mpi, workload, env={"LD_PRELOAD": ":".join(map(str, preload))})
    assert seen.done.stdout.count("the I/O tool saw 2 ranks and 1 file") == 2
    assert seen.record.get("flags", []) == []
    assert seen.run("status") == "complete"
    beside = counts(seen)
    alone = observe(census, mpi, workload)
    assert counts(alone) == {name: 2 * calls for name, calls in beside.items()}  # both runs


@pytest.mark.parametrize("binding, barriers", [("deep", None), ("plain", 2)])
def test_calls_that_bypass_the_collector_make_the_mpi_figures_unknown(census, mpi, binding,
                                                                      barriers):
    seen = unharmed(census, mpi, program(mpi, "deepbind.c"),
                    program(mpi, "deepbind.c", "-DSOLVER", *SHARED), binding)
    assert counts(seen).get("MPI_Barrier") == barriers
    assert seen.record.get("flags", []) == ["bypassed"] * (not barriers)
    assert seen.run("mpi_fraction IS NULL") == (not barriers)


@pytest.mark.parametrize("disabled", [0, 1])
def test_a_program_behind_a_translation_layer(census, mpi, disabled):
    layer = serial("layer.c", "-DLAYER", *SHARED)
    seen = unharmed(census, mpi, serial("layer.c", layer), env={
        "ADAPTER": program(mpi, "layer.c", "-DADAPTER", *SHARED), "REAL_MPI": mpi_library(mpi),
        "OMPI_MCA_io": "^ompio", "AP_DISABLE": disabled})
    assert not seen.records


@any_mpi
def test_the_layout_of_open_mpi_6_gets_the_back_end_of_open_mpi(census, mpi):
    inner = serial("open_mpi_6.c", "-DINNER", *SHARED)
    library = serial("stub_mpi.c", "-DUNKNOWN", ROOT / PROGRAMS / "open_mpi_6.c", *SHARED,
                     "-Wl,--no-as-needed", inner)
    seen = observe(census, mpi, serial("plugin_host.c"), serial("plugin.c", *SHARED, library),
                   ranks=1, env={"AP_DEBUG_LEVEL": 1})
    assert "mpicensus/openmpi.so" in seen.done.stderr


@pytest.mark.skipif(not shutil.which("likwid-pin"), reason="needs likwid")
def test_likwid_pins_the_threads_as_without_the_collector(census, mpi):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    seen = unharmed(census, mpi, "likwid-pin", "-q", "-c", "{},{}".format(*cpus),
                    program(mpi, "pinned.c"), ranks=1,
                    launcher=("--bind-to", "none"))
    assert set(seen.done.stdout.split()) == {f"1@{cpu}" for cpu in cpus}
    assert seen.run("status") == "complete"


@any_mpi
def test_a_program_with_address_sanitizer(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "workload.c", "-fsanitize=address"),
                    env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert seen.run("status") == "complete"


@any_mpi
def test_one_with_its_own_defaults_and_the_users_options_under_mpicensus_run(census, mpi):
    checked = program(mpi, "workload.c", "-fsanitize=address", ROOT / PROGRAMS / "asan_defaults.c")
    done = execute([TOOL, "run", "--", f"mpiexec.{mpi}", "-n", 2, checked], cwd=census.folder,
                   env={"ASAN_OPTIONS": "atexit=1"})
    assert "AddressSanitizer exit stats" in done.stderr
    assert "MPI_Allreduce" in done.stdout + done.stderr
