"""The exact waiting, against what programs with planted delays have timed themselves."""
import math
import re

import pytest

from support.census import tool
from support.collector import TWO_NODES, any_mpi, hydra
from support.tracing import (bend_clock, files_by_rank, otf2_events, otf2_messages, prose, run,
                             scenario, traced, waiting)

POINT = 0.01
KINDS = ["late_sender", "late_root", "in_collective", "late_receiver"]


@pytest.mark.parametrize("pattern, size, late, function, kind", [
    ("halo", 4096, "moving", "MPI_Waitall", "late_sender"),
    ("persistent", 64, "fixed", "MPI_Waitall", "late_sender"),
    ("probe", 64, "fixed", "MPI_Probe", "late_sender"),
    ("ssend", 64, "fixed", "MPI_Ssend", "late_receiver"),
    ("bcast", 64, "fixed", "MPI_Bcast", "late_root"),
    ("neighbours", 64, "moving", "MPI_Neighbor_alltoall", "in_collective"),
    ("iallreduce", 64, "moving", "MPI_Wait", "in_collective"),
    ("alltoallv", 1 << 20, "moving", "MPI_Alltoallv", "in_collective"),
    ("noisy-allreduce", 8, "fixed", "MPI_Allreduce", "in_collective"),
])
def test_planted_waiting_is_found_and_named(tmp_path, mpi, pattern, size, late, function, kind):
    truth = float(traced(tmp_path, mpi, *scenario(mpi, "planted", pattern, size, 1000, late,
                                                  200)).stdout)
    rows, notes = waiting(tmp_path)
    assert truth > 0.1 and notes == ""
    assert rows["total"]["wait_fraction"] == pytest.approx(truth, abs=POINT)
    assert rows[function][f"{kind}_seconds"] > 0.9 * sum(
        rows["total"][f"{name}_seconds"] for name in KINDS)


def test_polls_in_vain_are_waiting_and_take_few_events(tmp_path, mpi):
    """The median of three, as the time of a poll that is interrupted is only sampled."""
    shares = []
    for folder in (tmp_path / name for name in "abc"):
        folder.mkdir()
        truth = float(traced(folder, mpi, *scenario(mpi, "planted", "polling", 64, 1000, "fixed",
                                                    200)).stdout)
        polls = waiting(folder)[0]["all polls"]
        assert files_by_rank(folder)[0].stat().st_size < polls["calls"]
        shares.append((polls["wait_fraction"] / truth, truth))
    share, truth = sorted(shares)[1]
    assert 0.75 < share < 1 + POINT / truth


@any_mpi
def test_receives_are_matched_in_the_order_of_their_posting(tmp_path, mpi):
    traced(tmp_path, mpi, *scenario(mpi, "correct", "out-of-order"))
    wait = waiting(tmp_path)[0]["MPI_Wait"]
    assert wait["seconds"] >= wait["late_sender_seconds"] > 0.8 * wait["seconds"] > 0.05


def test_a_pause_is_left_out_but_what_it_defines_is_known(tmp_path, mpi):
    traced(tmp_path, mpi, *scenario(mpi, "correct", "paused"))
    rows, notes = waiting(tmp_path)
    assert sorted(rows) == ["MPI_Barrier", "MPI_Startall", "MPI_Waitall", "total"] and notes == ""
    assert 0.35 < rows["MPI_Waitall"]["wait_fraction"] <= 0.5
    assert "AP_TRACE_CHECK=1" in tool("trace", tmp_path / "trace", "--check", code=1).stderr


@any_mpi
def test_run_names_the_rank_that_is_waited_for(tmp_path, mpi):
    done = run(tmp_path, mpi, ["--trace", "trace"], *scenario(mpi, "planted", "recv", 8, 1000,
                                                              "fixed", 100))
    assert "planted: 2 ranks" in done.stdout and done.stderr == ""
    assert "Rank 1 is waited for most" in prose(done.stdout)
    assert [path.name for path in tmp_path.iterdir()] == ["trace"]


def microseconds(number, unit):
    return float(number) * {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}[unit]


@hydra
def test_a_synthetic_shift_and_drift_of_one_node_s_clock_are_taken_out(tmp_path, mpi):
    truth = float(traced(tmp_path, mpi, *scenario(mpi, "planted", "halo", 64, 1000, "moving"),
                         launcher=TWO_NODES).stdout)
    bend_clock(files_by_rank(tmp_path)[1], shift=0.003, drift=400e-6)
    rows, notes = waiting(tmp_path)
    assert rows["total"]["wait_fraction"] == pytest.approx(truth, abs=POINT)
    assert microseconds(*re.search(r"2 nodes are aligned to within (\S+) (\w+)\.", notes).groups()
                        ) < 50


@hydra
def test_no_message_arrives_early_even_if_a_synthetic_clock_wobbles(tmp_path, mpi):
    traced(tmp_path, mpi, *scenario(mpi, "correct", "sleepy"), launcher=TWO_NODES)
    bend_clock(files_by_rank(tmp_path)[1], 0, wobble=lambda share: 1e-3 * math.sin(9 * share))
    shown = prose(tool("trace", tmp_path / "trace").stdout)
    assert 300 < microseconds(*re.search(r"calls end up to (\S+) (\w+) later", shown).groups()
                              ) < 4000
    messages = otf2_messages(otf2_events(tmp_path))
    assert len(messages) == 200 and min(message[3] for message in messages) >= 0
