"""Unchanged Debian binaries, and the project's examples."""
import os
import re
import shutil
from pathlib import Path

import pytest

from support.collector import hydra, observe, open_mpi, unharmed
from support.paths import BUILD

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def assert_whole_and_balanced(seen, executable, library):
    assert seen.run("status, ranks, ranks_recorded, nodes") == ("complete", 2, 2, 1)
    assert seen.record["executable"] == os.path.realpath(shutil.which(executable))
    assert 0 < seen.run("mpi_fraction") < 1
    assert seen.record["mpi"]["library"] == library
    sent, received = seen.census.row(
        "SELECT sum(bytes_sent), sum(bytes_received) FROM calls WHERE class = 'p2p'")
    assert sent == received > 0
    report = seen.census.folder / "report"
    seen.census.run("report", "--out", report)
    assert seen.run("app") in (report / "index.html").read_text()


@pytest.mark.system_mpi
@open_mpi
def test_lammps(census, mpi):
    """Its thermodynamic output is the same as without the collector."""
    def thermodynamics(log):
        return re.search(r"^\s*Step.*?(?=^Loop)", (census.folder / log).read_text(), re.S | re.M)[0]

    command = ["lmp", "-in", MELT, "-screen", "none", "-log"]
    observe(census, mpi, *command, "bare.log", env={"LD_PRELOAD": ""})
    seen = observe(census, mpi, *command, "collected.log")
    assert thermodynamics("collected.log") == thermodynamics("bare.log")
    assert_whole_and_balanced(seen, "lmp", "Open MPI")
    assert seen.calls["MPI_Send"].calls == seen.calls["MPI_Irecv"].calls > 2 * 250


@pytest.mark.system_mpi
@open_mpi
def test_hpc_challenge(census, mpi):
    settings = HPCC_INPUT.read_text()
    for name, value in ("Ns", 256), ("Ps", 1):
        settings = re.sub(rf"^\d+(?=\s+{name}$)", str(value), settings, flags=re.MULTILINE)
    (census.folder / "hpccinf.txt").write_text(settings)
    seen = observe(census, mpi, "hpcc", env={"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1})
    assert "Success=1" in (census.folder / "hpccoutf.txt").read_text()
    assert_whole_and_balanced(seen, "hpcc", "Open MPI")
    assert seen.calls["MPI_Alltoall"].sent == seen.calls["MPI_Alltoall"].received > 0


@pytest.mark.system_mpi
@hydra
def test_netpipe_has_the_counts_that_mpip_gives(census, mpi):
    seen = observe(census, mpi, "NPmpich2", "-n", 10, "-l", 1, "-u", 1024, "-p", 0)
    assert [seen.calls[f"MPI_{name}"].calls for name in ("Send", "Recv", "Barrier")] == [
        1420, 1420, 164]
    assert_whole_and_balanced(seen, "NPmpich2", "MPICH")


@pytest.mark.parametrize("example, arguments, function, calls, sent", [
    ("stencil", [16, 100], "MPI_Isend", 3 * 100 * 4, 3 * 100 * 4 * 16 * 8),
    ("conjugate_gradient", [2, 1], "MPI_Reduce", 3, 3 * 8),
    ("transpose", [10, 5], "MPI_Alltoall", 3 * 5, 5 * 30 * 30 * 8),
    ("workers", [10000, 1000], "MPI_Send", 2 * (10 + 2), 10 * 8 + (10 + 2) * 4),
    ("hybrid", [10, 20], "MPI_Allgather", 3 * 20, 20 * 30 * 3 * 8),
    ("shortest_paths", [7], "MPI_Bcast", 3 * 21, 21 * 21 * 4),
])
@pytest.mark.system_mpi
def test_example(census, mpi, example, arguments, function, calls, sent):
    seen = unharmed(census, mpi, BUILD / "examples" / mpi / example, *arguments, ranks=3,
                    env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"})
    assert ": right" in seen.done.stdout
    assert seen.calls[function][:2] == (calls, sent)
    assert seen.record["ranks"].get("omp_threads", [0] * 3) == [2 * (example == "hybrid")] * 3
