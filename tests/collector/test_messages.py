"""The byte rules of point-to-point, one-sided and file functions.

An expectation is: calls, bytes sent, bytes received, and the sizes of the messages.
"""
import pytest

from support.collector import (bin_low, count_flags, for_each_count_form, mpi_functions, observe,
                               program)

SIZE = 24  # of the programs' usual message
SENDS = ["Send", "Bsend", "Ssend", "Rsend", "Isend", "Ibsend", "Issend", "Irsend"]
PERSISTENT_SENDS = ["Send_init", "Bsend_init", "Ssend_init", "Rsend_init"]
RECEIVES = ["Recv", "Irecv", "Mrecv", "Imrecv"]
WITHOUT_LARGE_FORM = {"Fetch_and_op", "Compare_and_swap", "Psend_init", "Precv_init"}
FILE_ACCESSES = ["{}", "{}_all", "{}_at", "{}_at_all", "{}_shared", "{}_ordered",
                 "i{}", "i{}_all", "i{}_at", "i{}_at_all", "i{}_shared",
                 "{}_all_begin", "{}_at_all_begin", "{}_ordered_begin"]


def sends(calls, *sizes):
    return calls, sum(sizes), 0, sizes


def receives(calls, *sizes):
    return calls, 0, sum(sizes), sizes


def nothing(calls):
    return calls, 0, 0, ()


def each(names, expectation):
    return dict.fromkeys(names, expectation)


POINT_TO_POINT = {
    "send-modes": each(SENDS, sends(1, SIZE)) | each(PERSISTENT_SENDS, sends(1, SIZE, SIZE)) | {
        "Irecv": receives(16, *[SIZE] * 16)},
    "receive-modes": each(RECEIVES, receives(1, SIZE)) | {"Recv_init": receives(1, SIZE, SIZE)},
    "to-nobody": each([*SENDS, *PERSISTENT_SENDS, *RECEIVES, "Recv_init", "Sendrecv",
                       "Sendrecv_replace"], nothing(2)),
    "exchanges": {"Sendrecv": (4, 2 * SIZE + 64, 2 * SIZE + 64, [SIZE, 64, SIZE]),
                  "Sendrecv_replace": (4, 3 * SIZE, 3 * SIZE, [SIZE] * 3)},
}
PLAIN_POINT_TO_POINT = {
    "cancelled": {"Irecv": nothing(4), "Recv_init": receives(2, SIZE, SIZE), "Cancel": nothing(6)},
    "odd-messages": {"Send": sends(2, 0, SIZE), "Recv": receives(2, 0, SIZE),
                     "Send_init": sends(1, 128, 128), "Recv_init": receives(1, 128, 128)},
    "every-size": {"Send": sends(1026, *range(1026)), "Recv": receives(1026, *range(1026))},
}
SINCE_MPI_4 = {
    "partitioned": {"Psend_init": sends(1, 4 * SIZE, 4 * SIZE),
                    "Precv_init": receives(1, 4 * SIZE, 4 * SIZE)},
    "nonblocking-exchanges": {"Isendrecv": (2, SIZE + 64, SIZE + 64, [SIZE, 64]),
                              "Isendrecv_replace": (2, 2 * SIZE, 2 * SIZE, [SIZE, SIZE])},
}
ONE_SIDED = {
    **each(["Put", "Rput", "Accumulate", "Raccumulate"], sends(2, SIZE, SIZE)),
    **each(["Get", "Rget"], receives(2, SIZE, SIZE)),
    **each(["Get_accumulate", "Rget_accumulate"], (2, 2 * SIZE, 2 * SIZE, [SIZE, SIZE])),
    **each(["Fetch_and_op", "Compare_and_swap"], (2, 8, 8, [4, 4])),
}
WINDOWS_AND_FILES = {
    "one-sided": ONE_SIDED,
    "one-sided-to-nobody": each(ONE_SIDED, nothing(2)),
    "fetch-only": {**each(["Get_accumulate", "Rget_accumulate"], receives(2, SIZE, SIZE)),
                   "Fetch_and_op": receives(2, 4, 4)},
    "files": {**each(["File_" + form.format("write") for form in FILE_ACCESSES],
                     sends(2, SIZE, SIZE)),
              **each(["File_" + form.format("read") for form in FILE_ACCESSES],
                     receives(2, SIZE, SIZE))},
    "short-read": {"File_read_at": receives(2, SIZE, SIZE)},
}


def assert_only_these_move(seen, table, suffix, function_class):
    expected = {f"MPI_{name}{'' if name in WITHOUT_LARGE_FORM else suffix}": expectation
                for name, expectation in table.items()}
    seen.assert_moved(expected)
    classes = dict(seen.census.rows("SELECT function, class FROM calls"))
    assert {classes[name] for name in expected} == {function_class}
    others = {name: calls for name, calls in seen.calls.items()
              if name not in expected and not name.startswith("MPI_Send") and any(calls[1:])}
    assert not others


def point_to_point(census, mpi, scenario, suffix=""):
    flags = count_flags(suffix) + ["-DPARTITIONED"] * ("MPI_Psend_init" in mpi_functions(mpi))
    return observe(census, mpi, program(mpi, "p2p.c", *flags), scenario)


@for_each_count_form
@pytest.mark.parametrize("scenario", POINT_TO_POINT)
def test_point_to_point(census, mpi, suffix, scenario):
    seen = point_to_point(census, mpi, scenario, suffix)
    assert_only_these_move(seen, POINT_TO_POINT[scenario], suffix, "p2p")
    sent, received = census.row("SELECT sum(bytes_sent), sum(bytes_received) FROM calls")
    assert sent == received == seen.record.get("local_bytes", 0)
    assert seen.run("inexact_receives") == 0


@pytest.mark.parametrize("scenario", PLAIN_POINT_TO_POINT)
def test_unusual_messages(census, mpi, scenario):
    seen = point_to_point(census, mpi, scenario)
    assert_only_these_move(seen, PLAIN_POINT_TO_POINT[scenario], "", "p2p")
    for low, high in census.rows("SELECT low, high FROM sizes"):
        assert bin_low(low) == bin_low(high) == low != bin_low(high + 1)
    assert seen.run("inexact_receives") == 0


@pytest.mark.parametrize("scenario", ["freed-receive", "freed-persistent-receive"])
def test_a_receive_that_ends_unseen_flags_the_run(census, mpi, scenario):
    seen = point_to_point(census, mpi, scenario)
    assert seen.run("inexact_receives") == 1
    assert census.row("SELECT sum(bytes_sent), sum(bytes_received) FROM calls") == (2 * SIZE, 0)


def test_a_freed_receive_that_got_no_bytes_does_not(census, mpi):
    seen = point_to_point(census, mpi, "freed-harmlessly")
    assert seen.run("paused, inexact_receives") == (1, 0)


@for_each_count_form
@pytest.mark.parametrize("scenario", SINCE_MPI_4)
def test_point_to_point_of_mpi_4(census, mpi, suffix, scenario):
    if "MPI_Psend_init" not in mpi_functions(mpi):
        pytest.skip("the library is older than MPI 4")
    seen = point_to_point(census, mpi, scenario, suffix)
    assert_only_these_move(seen, SINCE_MPI_4[scenario], suffix, "p2p")
    assert seen.run("inexact_receives") == (scenario == "nonblocking-exchanges" and
                                            mpi != "openmpi")


@for_each_count_form
def test_sizes_have_64_bits(census, mpi, suffix):
    sizes = [2**33, 3 * 2**40] + [2**34] * bool(suffix)
    seen = point_to_point(census, mpi, "beyond-32-bits", suffix)
    seen.assert_moved({f"MPI_Bcast{suffix}": sends(2 * len(sizes), *sizes, *sizes)})


@pytest.mark.parametrize("threads", ["", "-threaded"])
@pytest.mark.parametrize("kind, poster", [("nonblocking", "MPI_Irecv"),
                                          ("persistent", "MPI_Recv_init")])
def test_every_wait_and_test_credits_the_poster(census, mpi, kind, poster, threads):
    sizes = [2**round for round in range(18)] * 3
    seen = observe(census, mpi, program(mpi, "completions.c"), kind + threads, ranks=1)
    seen.assert_moved({poster: receives(len(sizes), *sizes),
                       "MPI_Isend": sends(len(sizes), *sizes)})
    for name in (f"MPI_{verb}{how}" for verb in ("Wait", "Test")
                 for how in ("", "all", "any", "some")):
        assert seen.calls[name].calls > 0
        assert seen.calls[name][1:] == (0, 0) and not seen.sizes[name]


@for_each_count_form
@pytest.mark.parametrize("scenario", WINDOWS_AND_FILES)
def test_windows_and_files(census, mpi, suffix, scenario):
    seen = observe(census, mpi, program(mpi, "rma_and_io.c", *count_flags(suffix)), scenario)
    on_files = scenario in ("files", "short-read")
    assert_only_these_move(seen, WINDOWS_AND_FILES[scenario], suffix, "io" if on_files else "rma")
    assert census.value("SELECT count(*) FROM calls WHERE class IN ('collective', 'comm')") == 0


def test_an_untimed_test_credits_the_poster(census, mpi):
    seen = observe(census, mpi, program(mpi, "completions.c"), "after-many-tests", ranks=1)
    sizes = [2, 4, 8, 16] * 100
    seen.assert_moved({"MPI_Irecv": (400, 0, sum(sizes), sizes)})
    assert seen.calls["MPI_Test"].calls + seen.calls["MPI_Testany"].calls >= 400 * 501
