"""Each call counts once from every language, and beside another PMPI tool."""
import shutil
import sys

import pytest

from support.collector import (PROGRAMS, SHARED, hydra, mpi_functions, observe, output, program,
                               unharmed)
from support.mpi import MPIS
from support.paths import BUILD, COLLECTOR, ROOT

WORKLOAD = {
    "MPI_Allreduce": (10, 40, 40, [4] * 10),
    "MPI_Allgather": (2, 16, 32, [8, 8]),
    "MPI_Bcast": (2, 40, 40, [40, 40]),
    "MPI_Irecv": (2, 0, 24, [12, 12]),
    "MPI_Isend": (2, 24, 0, [12, 12]),
    "MPI_Waitall": (2, 0, 0, []),
    "MPI_Send": (1, 28, 0, [28]),
    "MPI_Recv": (1, 0, 28, [28]),
    "MPI_Comm_dup": (2, 0, 0, []),
    "MPI_Comm_free": (2, 0, 0, []),
    "MPI_Finalize": (2, 0, 0, []),
}
FORTRAN = ("workload.f90", "-cpp", "-fallow-argument-mismatch", "-w")
LANGUAGES = {
    "c": ("workload.c",),
    "c++": ("workload.cpp",),
    "mpif.h": (*FORTRAN, "-DINCLUDE_FILE"),
    "use-mpi": (*FORTRAN, "-DMODULE"),
    "use-mpi_f08": (*FORTRAN, "-DMODULE_F08"),
    "strided-mpi_f08": (*FORTRAN, "-DMODULE_F08", "-DSTRIDED"),
}
SCRIPT = ROOT / PROGRAMS / "workload.py"
# The system's mpi4py is built for Open MPI. `make check-matrix` brings its own.
PYTHONS = {"openmpi": sys.executable} | {name: python for name in MPIS
                                         if (python := shutil.which(f"python3.{name}"))}
TOOL_REPORT = ["the other tool saw 1 start and 5 reductions"] * 2


def assert_workload(seen, extra=(), workload=WORKLOAD):
    seen.assert_moved(workload)
    moving = seen.census.rows("SELECT function FROM calls WHERE class IN ('collective', 'p2p')")
    assert {name for name, in moving} - set(workload) == set(extra)
    assert seen.run("status, ranks, ranks_recorded") == ("complete", 2, 2)


@pytest.mark.parametrize("language", LANGUAGES)
def test_language(census, mpi, language):
    if mpi == "abi" and LANGUAGES[language][0].endswith(".f90"):
        pytest.skip("the library has no Fortran bindings for the standard ABI")
    seen = observe(census, mpi, program(mpi, *LANGUAGES[language]))
    assert_workload(seen)
    assert seen.calls["MPI_Init"].calls == 2
    assert not seen.record.get("flags")


@pytest.mark.parametrize("mpi", [name for name in MPIS if name in PYTHONS])
@pytest.mark.parametrize("arguments, application", [
    (["solver.py", "--password", "hunter2"], "solver"),
    (["-B", "-W", "ignore", "-m", "solver", "hunter2"], "solver"),
    (["-m", "mpi4py", "solver.py", "hunter2"], "solver"),
    (["-c", "import solver # hunter2"], "python"),
])
def test_python(census, mpi, arguments, application):
    shutil.copy(SCRIPT, census.folder / "solver.py")
    seen = observe(census, mpi, PYTHONS[mpi], *arguments)
    assert "hunter2" not in str(seen.record)
    # mpi4py takes the large-count form of a function where the library has one.
    assert_workload(seen, workload={f"{name}_c" if f"{name}_c" in mpi_functions(mpi) else name: row
                                    for name, row in WORKLOAD.items()})
    assert seen.run("app").startswith(application)


@pytest.mark.parametrize("place", ["preloaded-before", "preloaded-after", "object", "library"])
def test_beside_another_tool(census, mpi, place):
    tool = program(mpi, "other_tool.c", *SHARED)
    linked = {"object": [ROOT / PROGRAMS / "other_tool.c"], "library": [tool]}.get(place, [])
    preload = {"preloaded-before": f"{tool} {COLLECTOR}", "preloaded-after": f"{COLLECTOR} {tool}"}
    seen = observe(census, mpi, program(mpi, "workload.c", *linked),
                   env={"LD_PRELOAD": preload.get(place, COLLECTOR)})
    in_front = place in ("preloaded-before", "object")
    assert seen.done.stdout.splitlines() == TOOL_REPORT
    assert_workload(seen, extra=["MPI_Barrier"] * in_front)
    assert seen.record.get("flags", []) == ["other_tool"] * in_front


def test_fortran_beside_another_tool(census, mpi):
    """Some bindings pass such a tool by. It must see what it sees without the collector."""
    if mpi == "abi":
        pytest.skip("the library has no Fortran bindings for the standard ABI")
    assert_workload(unharmed(census, mpi, program(mpi, *LANGUAGES["mpif.h"]),
                             behind=program(mpi, "other_tool.c", *SHARED)))


def link_kit(mpi):
    mpi = mpi if mpi in ("openmpi", "abi") else "mpich"
    return f"-Wl,@{BUILD}/lib/libmpicensus-{mpi}.wrap", BUILD / f"lib/libmpicensus-{mpi}.a"


@pytest.mark.parametrize("preload", ["", COLLECTOR], ids=["alone", "also-preloaded"])
def test_the_collector_linked_into_a_program(census, mpi, preload):
    assert_workload(observe(census, mpi, program(mpi, "workload.c", *link_kit(mpi)),
                            env={"LD_PRELOAD": preload}))


@pytest.mark.system_mpi
@hydra
@pytest.mark.parametrize("language", ["c", "use-mpi_f08"])
def test_a_statically_linked_mpi(census, mpi, language):
    archives = ["-Wl,--as-needed", "-l:libmpichfort.a", "-l:libmpich.a"]
    needs = output("pkg-config", "--static", "--libs", "mpich").split()
    static = program(mpi, *LANGUAGES[language], *link_kit(mpi), *archives, *needs, "-lm")
    assert "libmpich" not in output("ldd", static)
    assert_workload(observe(census, mpi, static, env={"LD_PRELOAD": ""}))
