"""The waiting that records give, against what programs with planted delays have timed."""
from pathlib import Path

import pytest
from pytest import approx

from support.collector import TWO_NODES, hydra
from support.mpi import collecting, launch
from support.tracing import scenario

ATTEMPTS, MOST_LAUNCHES = 4, 20


def stolen_ticks():
    """The time that a virtual machine's host has taken from it, in hundredths of a second."""
    return int(Path("/proc/stat").read_text().split()[8])


def error_of(census, mpi, points, *arguments, **options):
    """In points of the run. A call that the machine holds up looks like one that waits, so the best
    of a few launches counts, and a launch from which the host took time uses up no attempt."""
    errors, attempts = [], 0
    while attempts < ATTEMPTS and len(errors) < MOST_LAUNCHES and all(
            abs(error) > points for error in errors):
        stolen = stolen_ticks()
        said = launch(mpi, *scenario(mpi, "planted", *arguments, 200), cwd=census.folder,
                      env=collecting(census.spool) | {"AP_DISABLE_HPM": 1}, **options).stdout
        attempts += stolen_ticks() - stolen <= 1
        census.ingest()
        share = census.value("SELECT mpi_fraction * wait_seconds / mpi_seconds FROM runs "
                             "WHERE run_id = (SELECT run_id FROM run ORDER BY id DESC LIMIT 1)")
        errors.append(100 * (share - float(said)))
    return min(errors, key=abs)


@pytest.mark.parametrize("pattern, size, late, points", [
    ("halo", 4096, "moving", 3), ("halo", 65536, "fixed", 3), ("recv", 64, "fixed", 3),
    ("recv", 65536, "fixed", 3), ("bcast", 64, "fixed", 3), ("gatherv", 64, "moving", 3),
    ("neighbours", 64, "moving", 3), ("iallreduce", 64, "moving", 3), ("probe", 64, "fixed", 3),
    ("alltoallv", 1 << 20, "moving", 8), ("noisy-allreduce", 8, "fixed", 8)])
def test_planted_waiting_is_found(census, mpi, pattern, size, late, points):
    assert error_of(census, mpi, points, pattern, size, 500, late) == approx(0, abs=points)


def test_large_transfers_are_not_waiting(census, mpi):
    assert error_of(census, mpi, 8, "halo", 2 << 20, 0, "fixed") == approx(0, abs=8)


@hydra
@pytest.mark.parametrize("pattern", ["halo", "noisy-allreduce"])
def test_nodes_agree_without_a_message(census, mpi, pattern):
    error = error_of(census, mpi, 3, pattern, 8, 500, "fixed", launcher=TWO_NODES)
    assert error == approx(0, abs=3)
