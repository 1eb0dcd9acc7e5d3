"""Programs that strain the bookkeeping behave as without the collector, and are counted right."""
import pytest

from support.collector import SHARED, program, serial, unharmed

# MPICH itself runs out of requests at 2^18.
REQUESTS = {"openmpi": 1_000_000}


def stress(census, mpi, scenario, ranks=1, **options):
    return unharmed(census, mpi, program(mpi, "stress.c"), scenario, ranks=ranks, **options)


def assert_exact(seen, expected):
    seen.assert_moved(expected)
    assert seen.run("status") == "complete"
    assert "incomplete" not in seen.record.get("flags", [])


def test_a_million_outstanding_requests(census, mpi):
    count = REQUESTS.get(mpi, 250_000)
    seen = stress(census, mpi, "many-requests", env={"REQUESTS": count})
    assert_exact(seen, {"MPI_Irecv": (count, 0, count, [1] * count)})


def test_thousands_of_short_lived_threads(census, mpi):
    seen = stress(census, mpi, "many-threads")
    assert_exact(seen, {"MPI_Irecv": (3000, 0, 12000, [4] * 3000)})
    assert seen.record["ranks"]["threads"] == [2]


def test_threads_that_share_request_handles(census, mpi):
    sizes = [1, 2, 4, 8] * 20000
    seen = stress(census, mpi, "racing-threads", env={"OMPI_MCA_mpi_yield_when_idle": 1})
    assert_exact(seen, {"MPI_Irecv": (len(sizes), 0, sum(sizes), sizes),
                        "MPI_Isend": (len(sizes), sum(sizes), 0, sizes)})


def test_thousands_of_short_lived_communicators_and_types(census, mpi):
    seen = stress(census, mpi, "many-communicators", ranks=2)
    assert seen.census.rows("SELECT low, comm_low, messages FROM sizes ORDER BY 1, 2") == [
        (8, 1, 3000), (16, 1, 2700), (16, 2, 300)]
    assert_exact(seen, {"MPI_Comm_dup": (6000, 0, 0, []), "MPI_Comm_free": (6000, 0, 0, [])})


def test_calls_from_callbacks_do_not_count_but_free_their_handles(census, mpi):
    seen = stress(census, mpi, "callbacks", ranks=2)
    assert_exact(seen, {"MPI_Allgather": (4, 2 * (8 + 64), 2 * (8 + 128), [8, 8, 64, 64])})
    assert census.rows("SELECT low, comm_low FROM sizes ORDER BY 1") == [(8, 1), (64, 2)]


def test_failed_calls_are_no_messages(census, mpi):
    seen = stress(census, mpi, "failures", ranks=2)
    assert_exact(seen, {"MPI_Send": (11, 132, 0, [64, 4, 64]), "MPI_Recv": (1, 0, 0, []),
                        "MPI_Irecv": (4, 0, 4, [4]), "MPI_Bcast": (2, 0, 0, []),
                        "MPI_Allreduce": (2, 0, 0, [])})


@pytest.mark.parametrize("source", ["stress.c", "exceptions.cpp"])
def test_counting_goes_on_after_an_error_handler_jumps_or_throws(census, mpi, source):
    seen = unharmed(census, mpi, program(mpi, source), "jumps", ranks=1)
    assert_exact(seen, {"MPI_Barrier": (30, 0, 0, [0] * 30)})
    assert seen.calls.get("MPI_Send", (0, 0, 0))[1:] == (0, 0)


def test_user_level_threads_may_have_two_waits_under_way(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "fibres.c"), "two-waits", ranks=1)
    assert_exact(seen, {"MPI_Irecv": (99, 0, 396, [4] * 99)})


def test_a_repeated_call_keeps_its_size_while_another_user_level_thread_sends(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "fibres.c"), "sends-within-a-reduction")
    sizes = 2 * [*range(1, 1001)]
    assert_exact(seen, {"MPI_Allreduce": (4, 16, 16, [4] * 4),
                        "MPI_Sendrecv_replace": (2000, sum(sizes), sum(sizes), sizes)})


def test_a_second_thread_may_start_and_end_mpi(census, mpi):
    seen = unharmed(census, mpi, program(mpi, "second_thread.c"))
    assert_exact(seen, {"MPI_Barrier": (2, 0, 0, [0, 0]), "MPI_Finalize": (2, 0, 0, [])})
    assert seen.record["ranks"]["threads"] == [1, 1]


def stub_plugin(*flags):
    return serial("plugin.c", *SHARED, serial("stub_mpi.c", *SHARED, *flags))


@pytest.mark.parametrize("flags", [(), ("-DUNKNOWN",)], ids=["stub", "unknown"])
@pytest.mark.parametrize("scope", ["local", "global"])
def test_a_stub_or_unknown_mpi_is_only_forwarded_to(census, flags, scope):
    plugin = stub_plugin(*flags)
    seen = unharmed(census, None, serial("plugin_host.c"), plugin,
                    behind=plugin if scope == "global" else None)
    assert "init: result 0, started 1, stub" in seen.done.stdout
    assert not seen.records


def test_an_mpi_loaded_with_local_scope_is_measured(census, mpi):
    seen = unharmed(census, mpi, serial("plugin_host.c"), program(mpi, "plugin.c", *SHARED))
    assert seen.run("status, ranks_recorded") == ("complete", 2)


@pytest.mark.parametrize("order", [1, -1], ids=["stub-first", "real-first"])
def test_a_stub_and_a_real_mpi_each_get_their_own_calls(census, mpi, order):
    if (mpi, order) == ("openmpi", -1):
        pytest.skip("Open MPI makes itself global as it starts, so a later stub is never reached")
    plugins = [stub_plugin(), program(mpi, "plugin.c", *SHARED)][::order]
    seen = unharmed(census, mpi, serial("plugin_host.c"), *plugins, ranks=1)
    assert seen.done.stdout.count("stub") == seen.done.stdout.count("real") == 2


def test_a_weak_probe_finds_no_running_mpi(census):
    seen = unharmed(census, None, serial("weak_probe.c"))
    assert seen.done.stdout == "serial\nMPI does not start\n"
    assert not seen.records


@pytest.mark.parametrize("form", ["program", "plug-in"])
def test_a_weak_probe_finds_only_the_functions_that_the_mpi_has(census, mpi, form):
    command = [program(mpi, "newer_functions.c", "-fPIC")] if form == "program" else [
        serial("plugin_host.c"), program(mpi, "newer_functions.c", *SHARED)]
    seen = unharmed(census, mpi, *command, ranks=1)
    assert seen.calls["MPI_Pcontrol"].calls == 1
