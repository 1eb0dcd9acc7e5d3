"""Runs that end badly are kept, and the records of many launches make the right runs."""
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from support.collector import (TWO_NODES, Observed, any_mpi, calls_in, hydra, observe,
                               observe_when, open_mpi, program, read_records, with_private_mounts)
from support.mpi import collecting, execute, launch

RUNNING, FINALISED, EXITED, ABORTED = range(4)
JOB = {"SLURM_JOB_ID": 4711, "SLURM_CLUSTER_NAME": "testbed"}
IN_A_ROW = int(os.environ.get("TEST_RUNS_IN_A_ROW", 20))
ONE_PORT = {"MPIEXEC_PORT_RANGE": "24711:24719"}  # so that Hydra's hint repeats


def endings(mpi):
    return program(mpi, "endings.c")


def states(seen):
    return {rank: state for record in seen.records
            for rank, state in zip(record["ranks"]["rank"], record["ranks"]["state"])}


def past_the_barriers(records):
    return calls_in(records, "MPI_Barrier") == 20


def assert_kept_as_partial(seen):
    assert seen.run("status, ranks, ranks_recorded, load_balance") == ("partial", 2, 2, None)
    assert seen.calls["MPI_Barrier"].calls == 20
    assert 0 < seen.run("mpi_fraction") <= 1


def test_abort_writes_a_record(census, mpi):
    seen = observe(census, mpi, endings(mpi), "abort", env={"AP_SNAPSHOT": 0}, code=7)
    assert states(seen) == {0: RUNNING, 1: ABORTED}
    assert_kept_as_partial(seen)


def test_exit_writes_a_record(census, mpi):
    """The code is the rank's own: Hydra now and then reports that of the rank that it kills."""
    keep_code = '"$0" exit; code=$?; [ -e code ] || echo $code >code; exit $code'
    seen = observe(census, mpi, "sh", "-c", keep_code, endings(mpi), env={"AP_SNAPSHOT": 0},
                   code=None)
    assert seen.done.returncode != 0 and (census.folder / "code").read_text() == "7\n"
    assert states(seen) == {0: RUNNING, 1: EXITED}
    assert_kept_as_partial(seen)


@pytest.mark.parametrize("ending", ["kill", "time-limit"])
def test_a_stopped_run_keeps_its_snapshot(census, mpi, ending):
    """With no setting, the first snapshot comes soon after the start."""
    seen = observe_when(past_the_barriers, census, mpi, endings(mpi), ending, code=None,
                        patience=9)
    assert states(seen) == {0: RUNNING, 1: RUNNING}
    assert_kept_as_partial(seen)
    stuck = census.value("SELECT seconds FROM calls WHERE function = 'MPI_Probe'")
    assert stuck > 0.5 * seen.run("seconds")


@any_mpi
def test_pcontrol_writes_a_snapshot(census, mpi):
    assert_kept_as_partial(observe(census, mpi, endings(mpi), "snapshot-then-kill", code=None,
                                   env={"AP_SNAPSHOT": 0}))


@any_mpi
def test_the_final_record_replaces_the_snapshots(census, mpi):
    def second_snapshot(records):
        sequences.update(record["sequence"] for record in records)
        return len(sequences) > 1

    sequences = set()
    seen = observe_when(second_snapshot, census, mpi, endings(mpi), "on-go", patience=9,
                        env={"AP_SNAPSHOT": 1})
    assert len(os.listdir(census.spool)) == 1
    assert seen.record["sequence"] > max(sequences)
    assert seen.run("status") == "complete"


@any_mpi
@pytest.mark.parametrize("scenario", ["rank-0-first", "rank-1-first"])
def test_snapshots_go_on_when_a_rank_has_died(census, mpi, scenario):
    """A shell around each rank hides its death from the launcher, which would end the other."""
    shell = ["sh", "-c", '"$0" "$1"; until [ -e go ]; do sleep 0.05; done; exit 1']
    seen = observe_when(lambda records: calls_in(records, "MPI_Allreduce"), census, mpi, *shell,
                        endings(mpi), scenario, code=None, env={"AP_SNAPSHOT": 1})
    assert len(seen.records) == 1
    assert_kept_as_partial(seen)


@any_mpi
def test_a_kill_leaves_nothing_in_dev_shm(census, mpi):
    def leftovers(preload):
        script = '"$@" >/dev/null 2>&1 || ls -A /dev/shm | wc -l'
        return execute([*with_private_mounts("mount -t tmpfs none /dev/shm"), "sh", "-c", script,
                        "sh", f"mpiexec.{mpi}", "-n", 2, "env", f"LD_PRELOAD={preload}",
                        f"AP_SPOOL={census.spool}", endings(mpi), "snapshot-then-kill"],
                       cwd=census.folder).stdout

    assert int(leftovers(collecting(census.spool)["LD_PRELOAD"])) == int(leftovers(""))
    assert_kept_as_partial(Observed(census))


@hydra
def test_two_nodes_make_one_run(census, mpi):
    """Ranks 0 and 2 share a node, as do 1 and 3. Each has one peer there and two elsewhere."""
    seen = observe(census, mpi, program(mpi, "features.c"), "all-pairs", ranks=4,
                   launcher=TWO_NODES)
    assert sorted((sorted(record["ranks"]["rank"]), record["local_bytes"], record["remote_bytes"])
                  for record in seen.records) == [([0, 2], 101, 202), ([1, 3], 1010, 2020)]
    assert seen.run("status, ranks, ranks_recorded, nodes") == ("complete", 4, 4, 2)
    assert seen.calls["MPI_Isend"].sent == seen.calls["MPI_Recv"].received == 3333


@hydra
def test_waiting_is_known_across_nodes(census, mpi):
    seen = observe(census, mpi, program(mpi, "timing.c"), "slow-and-late", launcher=TWO_NODES)
    assert len(seen.records) == 2
    waited, seconds = seen.census.row(
        "SELECT wait_seconds, seconds FROM calls WHERE function = 'MPI_Allreduce'")
    assert waited == approx(seen.stated("MPI_Allreduce"), abs=0.2 * seconds)


@hydra
def test_a_dead_node_leaves_the_rest_usable(census, mpi):
    seen = observe(census, mpi, endings(mpi), "snapshot-then-kill", launcher=TWO_NODES, code=None,
                   env={"AP_SNAPSHOT": 0})
    assert seen.run("status, ranks, ranks_recorded") == ("partial", 2, 1)
    assert seen.calls["MPI_Barrier"].calls == 10
    core_hours, seconds = seen.run("core_hours, seconds")
    assert core_hours == approx(2 * seen.record["cores"] * seconds / 3600, rel=0.01)


@hydra
def test_a_node_that_waits_in_finalize_is_kept(census, mpi):
    def has_finalised(records):
        return past_the_barriers(records) and any(
            FINALISED in record["ranks"]["state"] for record in records)

    seen = observe_when(has_finalised, census, mpi, endings(mpi), "kill-while-finalising",
                        launcher=TWO_NODES, code=None, env={"AP_SNAPSHOT": 1}, patience=9)
    assert states(seen) == {0: FINALISED, 1: RUNNING}
    assert_kept_as_partial(seen)


def assert_separate_runs(census, count, nodes):
    census.ingest()
    assert census.rows("SELECT status, job_id, ranks_recorded, nodes, calls, count(*)"
                       " FROM runs JOIN calls USING (run_id) WHERE function = 'MPI_Barrier'"
                       " GROUP BY 1, 2, 3, 4, 5") == [("complete", "4711", 2, nodes, 20, count)]


@pytest.mark.parametrize("nodes", [1, 2])
def test_runs_side_by_side_in_one_job_stay_apart(census, mpi, nodes):
    if (mpi, nodes) == ("openmpi", 2):
        pytest.skip("only Hydra can stand in for two nodes")
    runs, command = 3, [endings(mpi), "on-go"]
    options = {"launcher": TWO_NODES if nodes == 2 else (), "env": JOB | {"AP_SNAPSHOT": 1}}
    with ThreadPoolExecutor() as pool:
        others = []
        for _ in range(runs - 1):  # one by one: Open MPI's launchers race for their common folder
            others.append(pool.submit(observe, census, mpi, *command, **options))
            while len(read_records(census.spool)) < len(others) * nodes and not others[-1].done():
                time.sleep(0.01)
        observe_when(lambda records: len(records) == runs * nodes, census, mpi, *command, **options)
    assert all(other.result() for other in others)
    assert_separate_runs(census, runs, nodes)


@hydra
def test_runs_in_a_row_stay_apart_though_their_hint_repeats(census, mpi, monkeypatch):
    for name, value in ONE_PORT.items():
        monkeypatch.setenv(name, value)
    for _ in range(IN_A_ROW):
        launch(mpi, endings(mpi), "at-once", cwd=census.folder, launcher=TWO_NODES,
               env=collecting(census.spool) | JOB)
    assert len({record["launch"] for record in Observed(census).records}) < IN_A_ROW / 2
    assert_separate_runs(census, IN_A_ROW, nodes=2)


@open_mpi
def test_spawned_processes_are_a_run_of_their_own(census, mpi):
    over_loopback = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
    seen = observe(census, mpi, program(mpi, "features.c"), "spawn", launcher=over_loopback)
    assert seen.census.rows("SELECT status, ranks FROM runs") == [("complete", 2)] * 2
    seen.assert_moved({"MPI_Comm_spawn": (2, 0, 0, []), "MPI_Send": (2, 8, 0, [4, 4]),
                       "MPI_Recv": (2, 0, 8, [4, 4])})
