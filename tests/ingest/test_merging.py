"""Which parts make a run, and what its figures are."""
import pytest
from pytest import approx

from support.ingesting import files_in
from support.records import ABORTED, EXITED, RUNNING, STARTED, call, parts, record, write


def load(census, *records):
    write(census.spool, *records)
    census.ingest("--trust-user")


def statuses(census):
    return sorted(census.rows("SELECT status, ranks_recorded FROM runs"))


def test_the_views_have_the_columns_of_the_contract_first(census):
    load(census, record())
    contract = {
        "runs": "run_id cluster job_id user project app started seconds ranks ranks_recorded nodes "
                "core_hours status mpi_seconds mpi_fraction thread_required thread_provided "
                "load_balance",
        "calls": "run_id function class calls seconds wait_seconds bytes_sent bytes_received",
        "sizes": "run_id function low high comm_low comm_high messages seconds"}
    for view, names in contract.items():
        columns = [row[1] for row in census.rows(f"PRAGMA table_info({view})")]
        assert columns[:len(names.split())] == names.split()


def test_nodes_add_up_to_one_run(census):
    functions = [call("MPI_Send", 10, 2, size=100, comm=6), call("MPI_Recv", 10, 1, 100, 6),
                 call("MPI_Waitall", 3, 1), call("MPI_Init", 2, 0.5)]
    load(census, *parts(3, functions=functions, job=7, cluster="alpha", project="p",
                        local_bytes=600, remote_bytes=400, counters={"PAPI_TOT_CYC": 5}))
    assert census.row("SELECT cluster, job_id, user, project, app, started, seconds, ranks, nodes, "
                      "status, local_bytes, remote_bytes FROM runs") == \
        ("alpha", "7", "user1", "p", "solver", STARTED, 10, 6, 3, "complete", 1800, 1200)
    assert census.row("SELECT mpi_seconds, mpi_fraction, core_hours FROM runs") == \
        approx((12, 0.2, 60 / 3600))
    assert census.rows("SELECT function, class, calls, seconds, wait_seconds, bytes_sent, "
                       "bytes_received FROM calls WHERE class = 'p2p' ORDER BY 1") == [
        ("MPI_Recv", "p2p", 30, 3, None, 0, 3000), ("MPI_Send", "p2p", 30, 6, None, 3000, 0),
        ("MPI_Waitall", "p2p", 9, 3, None, 0, 0)]
    assert census.row("SELECT low, high, comm_low, comm_high, messages, seconds FROM sizes "
                      "WHERE function = 'MPI_Send'") == (65, 127, 5, 7, 30, 6)
    assert census.row("SELECT event, value FROM counters") == ("PAPI_TOT_CYC", 15)
    assert list(census.spool.iterdir()) == []


def test_counts_are_exact_to_63_bits(census):
    most = 2**63 - 1
    sizes = [[2**62 + 1, 2**30 + 1, 2**36 + 1, 1]]
    load(census, record(functions=[call("MPI_Send_c", 1, 1, sent=most, received=1, sizes=sizes)]))
    assert census.row("SELECT calls, bytes_sent, bytes_received FROM calls") == (1, most, 1)
    assert census.row("SELECT function, low, high, comm_high, messages FROM sizes") == \
        ("MPI_Send_c", 2**62 + 1, most, 2**31 - 1, 2**36 + 1)


def test_a_sum_past_63_bits_is_marked_as_a_lower_bound(census):
    load(census, *parts(2, functions=[call("MPI_Send", 1, 1, sent=2**62 + 5)]))
    assert census.row("SELECT bytes_sent, lower_bounds FROM calls JOIN runs USING (run_id)") == \
        (2**63 - 1, 1)


def test_the_fraction_is_weighted_by_rank_time_and_shared_by_threads(census):
    load(census, record(seconds=[30, 10], mpi=[0.1, 0.5], threads=[1, 4]))
    assert census.row("SELECT mpi_fraction, mpi_seconds, mpi_threads FROM runs") == \
        approx(((3 + 5) / 40, 3 + 20, 4))


def test_balance_and_efficiency(census):
    load(census, record(ranks=4, seconds=10, mpi=[0.2, 0.6, 0.6, 0.6]))
    assert census.row("SELECT load_balance, communication_efficiency FROM runs") == \
        approx((5 / 8, 0.8))
    assert census.value("SELECT serial_fraction FROM run") == approx(0.4)


def test_a_paused_run_has_its_whole_length_and_no_balance(census):
    paused = record(seconds=10)
    paused["ranks"]["paused_ns"] = [5_000_000_000] * 2
    load(census, paused)
    assert census.row("SELECT seconds, mpi_fraction, paused, load_balance, "
                      "communication_efficiency FROM runs") == (15, 0.25, 1, None, None)


@pytest.mark.parametrize("state, flags", [(RUNNING, (0, 0)), (EXITED, (0, 1)), (ABORTED, (1, 0))])
def test_a_rank_that_did_not_finalise_makes_it_partial(census, state, flags):
    load(census, record(state=[1, state]))
    assert census.row("SELECT status, load_balance, aborted, exited FROM runs") == \
        ("partial", None, *flags)


def test_unknown_is_null(census):
    bare = record(seconds=0, cpus=None, cores=None, thread_required=None, thread_provided=None)
    load(census, bare)
    assert set(census.row("SELECT cluster, job_id, project, core_hours, mpi_fraction, "
                          "thread_required, thread_provided, load_balance, local_bytes, "
                          "cpu_seconds, peak_bytes, omp_threads, wait_seconds FROM runs")) == {None}


def test_a_sum_that_one_node_lacks_is_unknown(census):
    first, second = parts(2)
    load(census, first | {"local_bytes": 5, "counters": {"A": 1, "B": 2}},
         second | {"counters": {"B": 3}})
    assert census.value("SELECT local_bytes FROM runs") is None
    assert census.rows("SELECT event, value FROM counters") == [("B", 5)]


def test_cores_are_the_union_of_a_nodes_masks_in_the_schedulers_unit(census):
    first, second, third = parts(3)
    load(census, first | {"cpus": "0-7", "cores": 4}, third | {"cpus": "0,2-4", "cores": 2},
         second | {"host": "node0", "cpus": "4-11", "cores": 4})
    assert census.row("SELECT nodes, cores FROM runs") == (2, 6 + 2)


def test_a_dead_node_leaves_the_rest_usable_and_the_cores_scaled_up(census):
    load(census, *parts(4)[1:])
    assert census.row("SELECT status, ranks, ranks_recorded, nodes, cores, mpi_fraction "
                      "FROM runs") == ("partial", 8, 6, 3, 8, 0.25)


def sampled(node, samples, name="MPI_Allreduce", more_sizes=()):
    """100 calls on each of two ranks take 2 s on this node."""
    row = call(name, 200, 2, 8, 4, samples=[[8, 4, *sample] for sample in samples])
    row["sizes"] += more_sizes
    row["ns"] += sum(size[3] for size in more_sizes)
    return node | {"functions": [row]}


def test_waiting_is_the_time_beyond_the_mean_of_the_minima(census):
    first, second = parts(2)
    load(census,
         sampled(first, [(1, 4, 2, 1_000_000), (2, 4, 2, 9_000_000), (3, 4, 2, 1)]),
         sampled(second, [(1, 4, 2, 5_000_000), (2, 4, 2, 3_000_000), (4, 4, 2, 1)]))
    assert census.value("SELECT wait_seconds FROM calls") == approx(4 - 400 * 0.002)
    assert census.value("SELECT wait_seconds FROM runs") == approx(3.2)


@pytest.mark.parametrize("options, expected", [
    ({"samples": [(1, 4, 2, 90_000_000)]}, 0),
    ({"samples": [(1, 4, 1, 1000)]}, None),
    ({"samples": [(1, 4, 3, 1000)]}, None),
    ({"samples": [(1, 4, 2, 1000)], "name": "MPI_Bcast"}, None),
    ({"samples": [(1, 4, 2, 1000)], "more_sizes": [[16, 4, 1, 10**9]]}, None),
    ({"samples": [(1, 4, 2, 0)], "more_sizes": [[0, 4, 1, 1000]]}, 4),
], ids=["never negative", "ranks missing", "key shared", "rooted", "much unsampled", "little"])
def test_waiting_is_known_only_where_samples_tell_it(census, options, expected):
    load(census, *(sampled(node, **options) for node in parts(2)))
    assert census.value("SELECT wait_seconds FROM calls") == expected


def test_a_time_is_exact_up_to_two_seconds_and_then_to_a_microsecond(census):
    load(census, record(functions=[call("MPI_Send", 1, 2.147483647, 8),
                                   call("MPI_Recv", 1, 3.000001499, 8)]))
    for view in "calls", "sizes":
        assert census.rows(f"SELECT seconds FROM {view} ORDER BY 1") == \
            [(2.147483647,), (3.000001,)]


@pytest.mark.parametrize("other", [
    {"user": "user2"}, {"launch": "other"}, {"world_size": 5},
    {"job": {"id": "8", "cluster": "alpha"}}, {"job": {"id": "7", "cluster": "beta"}},
    {"job": {"id": "7", "cluster": "alpha", "restart": 1}}], ids=str)
def test_parts_that_differ_stay_apart(census, other):
    first, second = parts(2, job=7, cluster="alpha")
    load(census, first, second | other)
    assert statuses(census) == [("partial", 2)] * 2


@pytest.mark.parametrize("hint, later", [("x", 911), (None, 13)])
def test_parts_at_other_times_stay_apart(census, hint, later):
    load(census, parts(2, launch=hint)[0], parts(2, launch=hint, started=STARTED + later)[1])
    assert statuses(census) == [("partial", 2)] * 2


def test_a_short_run_joins_although_its_nodes_clocks_differ(census):
    load(census, parts(2, launch="x", seconds=0.01)[0],
         parts(2, launch="x", seconds=0.01, started=STARTED + 0.5)[1])
    assert statuses(census) == [("complete", 4)]


@pytest.mark.parametrize("hint", ["same", None])
def test_600_runs_in_a_row_stay_apart_with_one_hint_or_none(census, hint):
    load(census, *(part for i in range(600) for part in
                   parts(2, job=7, launch=hint, started=STARTED + i * 0.05, seconds=0.04)))
    assert census.row("SELECT count(DISTINCT run_id), min(status), max(status), max(seconds) "
                      "FROM runs") == (600, "complete", "complete", 0.04)


def test_runs_side_by_side_are_told_apart_by_their_hints(census):
    load(census, *parts(2, job=7), *parts(2, job=7))
    assert statuses(census) == [("complete", 4)] * 2


def test_ambiguous_parts_stay_apart_and_are_not_counted_twice(census):
    load(census, *parts(2, launch="x"), *parts(2, launch="x"))
    assert statuses(census) == [("partial", 2)] * 4
    assert census.row("SELECT sum(cores), sum(ambiguous) FROM runs") == (8, 4)


def test_whole_runs_are_never_ambiguous(census):
    load(census, record(launch="x"), record(launch="x"), record(ranks=1, world_size=2, launch="x"))
    assert statuses(census) == [("complete", 2), ("complete", 2), ("partial", 1)]


def test_records_without_a_cluster_take_the_sites(census):
    write(census.spool, record(), record(cluster="beta"))
    census.ingest("--cluster", "alpha")
    assert sorted(census.rows("SELECT cluster FROM runs")) == [("alpha",), ("beta",)]


def test_a_python_run_is_named_after_its_script(census):
    load(census, record(executable="/usr/bin/python3.11", script="/home/user1/my_model.py"))
    assert census.value("SELECT app FROM runs") == "my_model.py"


def test_a_record_may_be_laid_out_freely_and_have_new_members(census):
    (path,) = write(census.spool, record(novelty={"a": [1.5]}, flags=["novel", "other_tool"]))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b",", b",\r\n  "))
    census.ingest()
    census.run("rebuild")
    assert census.row("SELECT status, other_tool FROM runs") == ("complete", 1)
    assert files_in(census.spool) == []
