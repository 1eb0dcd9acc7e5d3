"""NCCL's calls and GPU buffers in the database, the queries, the report and a run's view."""
import csv
import json
import shutil

import pytest

from support.advice import findings, flowing, hours_run
from support.asking import answer, ask
from support.census import Census, tool
from support.ingesting import content, reasons
from support.mail import Page
from support.nccl import row, without_mpi
from support.records import STARTED, call, parts, record, write

MIB = 1 << 20
REDUCE = row("ncclAllReduce", 1000, MIB, timed=500, seconds=1)
SEND = row("ncclSend", 10, 64, algorithm="", protocol="")
GPU = {"runtime": "cuda", "device_bytes": 100, "host_bytes": 900, "staged_bytes": 800}


def mpi_run(**members):
    functions = [call("MPI_Allreduce", 200, 50, 8, 2), call("MPI_Send", 100, 10, 1024, 2)]
    return record(seconds=900, functions=functions, id="1" * 32, **members)


@pytest.fixture(scope="module", name="censuses")
def without_and_with_nccl(tmp_path_factory):
    plain, mixed = (Census(tmp_path_factory.mktemp("census")) for _ in range(2))
    write(plain.spool, mpi_run())
    write(mixed.spool, mpi_run(nccl={"rows": [REDUCE, SEND]}, gpu=GPU, gpu_aware=1),
          without_mpi(REDUCE, seconds=1800, executable="/opt/trainer", started=STARTED + 9))
    for census in plain, mixed:
        census.ingest()
    return plain, mixed


@pytest.fixture
def mixed(censuses, tmp_path):
    """A copy that a test may change."""
    copy = Census(tmp_path / "copy")
    shutil.copytree(censuses[1].folder, copy.folder, dirs_exist_ok=True)
    return copy


def test_no_query_about_mpi_changes(censuses):
    names = {line.split()[0] for line in censuses[0].run("query").stdout.splitlines()
             if line.endswith("?")} - {"nccl", "gpu-buffers", "collectives", "runs"}
    assert len(names) > 15
    for words in (*([name] for name in names), ["collectives", "--function", "collective"],
                  ["message-sizes", "--view", "cells"], ["message-sizes", "--view", "runs"],
                  ["features", "--view", "unused"], ["functions", "--min-ranks", "2"]):
        before, after = (ask(census, *words) for census in censuses)
        assert after[0] == before[0], words
    assert "NCCL without MPI" in ask(censuses[1], "overview")[1]


def test_the_tuning_profile_does_not_change(censuses):
    before, after = (census.run("tune", "profile").stdout for census in censuses)
    assert "Allreduce" in before and after == before


def test_collectives_and_sizes_set_nccl_beside_mpi(censuses):
    assert answer(censuses[1], "function calls bytes mean_bytes seconds core_hours",
                  "collectives")[1:] == [("ncclAllReduce", 2000, 2000 * MIB, MIB, None, None)]
    assert answer(censuses[1], "function", "p2p", "--function", "nccl") == [("ncclSend",)]
    assert sorted(answer(censuses[1], "function cdf", "message-sizes", "--by", "function", "--at",
                         "1024", "--function", "allreduce,ncclallreduce")) == [
        ("MPI_Allreduce", 1), ("ncclAllReduce", 0)]
    assert answer(censuses[1], "low messages seconds", "message-sizes", "--view", "bins",
                  "--function", "nccl") == [(64, 10, None), (MIB, 2000, None)]


def test_the_queries_of_their_own(censuses):
    census = censuses[1]
    assert answer(census, "app runs runs_without_mpi nccl_bytes mpi_bytes", "nccl") == [
        ("solver", 1, 0, 1000 * MIB + 640, 104000), ("trainer", 1, 1, 1000 * MIB, 0)]
    assert answer(census, "calls timed_calls mean_gpu_seconds", "nccl", "--view", "functions",
                  "--app", "trainer") == [(1000, 500, 0.002)]
    assert "No runs" not in ask(census, "nccl", "--app", "trainer")[1]
    assert answer(census, "algorithm protocol byte_share", "nccl", "--view", "algorithms") == [
        ("RING", "SIMPLE", 1)]
    assert answer(census, "app gpu_aware_runs device_share staged_share", "gpu-buffers") == [
        ("solver", 1, 0.1, 0.8)]


def test_a_filter_leaves_runs_without_mpi_in_the_views(censuses, tmp_path):
    (tmp_path / "own.sql").write_text(
        "SELECT source, (SELECT sum(calls) FROM calls) AS calls, "
        "(SELECT count(*) FROM nccl_calls) AS cells FROM runs")
    assert answer(censuses[1], "source calls cells", "own", "--folder", tmp_path, "--app",
                  "trainer") == [("nccl", 1000, 1)]


def test_the_report_has_a_section_only_with_nccl(censuses, tmp_path):
    texts = []
    for number, census in enumerate(censuses):
        census.run("report", "--out", tmp_path / str(number))
        texts.append(flowing(Page((tmp_path / f"{number}/index.html").read_text()).text))
    assert "NCCL" not in texts[0] and "2 runs used NCCL, 1 of them without MPI" in texts[1]
    assert "ncclAllReduce" in (tmp_path / "1/nccl-sizes.csv").read_text()
    assert "ncclAllReduce" not in (tmp_path / "1/collectives.csv").read_text()


def test_a_runs_view(censuses, tmp_path):
    for source, words in (("collector", ["MPI_Allreduce", "; 10.0% of MPI's bytes"]),
                          ("nccl", ["NCCL without MPI"])):
        run_id = censuses[1].value("SELECT run_id FROM runs WHERE source = ?", source)
        view = censuses[1].run("show", run_id, "--html", tmp_path / "run.html").stdout
        assert max(map(len, view.splitlines())) <= 80
        for text in flowing(view), flowing(Page((tmp_path / "run.html").read_text()).text):
            for word in "Sizes of ncclAllReduce", "2 ms", "RING SIMPLE", *words:
                assert word in text
            assert source != "nccl" or "0.0%" not in text.replace("100.0%", "")


def test_a_run_without_mpi_has_no_verdict_and_gets_no_advice(censuses):
    run_id = censuses[1].value("SELECT run_id FROM runs WHERE source = 'nccl'")
    shown = json.loads(censuses[1].run("show", run_id, "--format", "json").stdout)
    assert (shown["verdict"]["limit"], shown["mpi_fraction"]) == ("unknown", None)
    assert "NCCL" in shown["advice_withheld"] and set(shown["shares"].values()) == {None}
    assert [(entry["calls"], entry["gpu_seconds"]) for entry in shown["nccl"]] == [(1000, 1)]
    assert censuses[1].rows("SELECT mpi_fraction FROM hosts WHERE run_id = ?", run_id) == [(None,)]


def test_nodes_add_up_and_a_later_snapshot_replaces_its_rows(census):
    first, second = parts(nccl={"rows": [SEND, REDUCE]})
    for snapshot in first, second, second | {"sequence": 2, "nccl": {"rows": [REDUCE, REDUCE]}}:
        write(census.spool, snapshot)
        census.ingest()
    assert census.rows("SELECT function, calls, gpu_seconds FROM nccl_calls ORDER BY 1") == [
        ("ncclAllReduce", 3000, 3), ("ncclSend", 10, None)]
    write(census.spool, record(functions=[call("MPI_Bcast", 2, 1, 8, 2)]))
    census.ingest()
    assert ("MPI_Bcast",) in answer(census, "function", "functions")


def test_rebuild_prune_export_and_forget(mixed, tmp_path):
    before = content(mixed), mixed.rows("SELECT * FROM nccl_calls")
    mixed.run("rebuild")
    assert content(mixed) == before[0]
    assert sorted(mixed.rows("SELECT * FROM nccl_calls")) == sorted(before[1])
    salt = tmp_path / "salt"
    salt.write_text("5a" * 32)
    mixed.run("export", "nccl_calls", "--salt-file", salt, "--out", tmp_path / "export")
    with open(tmp_path / "export/nccl_calls.csv") as file:
        assert {line["algorithm"] for line in csv.DictReader(file)} == {"RING", ""}
    mixed.run("prune", "--before", "2026-01-01")
    assert answer(mixed, "nccl_bytes mpi_bytes", "nccl") == [
        (1000 * MIB + 640, None), (1000 * MIB, 0)]
    mixed.run("forget", "--before", "2026-01-01", "--yes")
    assert mixed.value("SELECT count(*) FROM nccl_cell") == 0


@pytest.mark.parametrize("members, reason", [
    ({"nccl": {"rows": [["ncclMagic", *REDUCE[1:]]]}}, "no NCCL function 'ncclMagic'"),
    ({"nccl": {"rows": [REDUCE[:5]]}}, "rows"),
    ({"nccl": {"rows": [[*SEND[:6], 1 << 60, 0, 0, 0]]}}, "more bytes than its calls"),
    ({"nccl": {"rows": [[*SEND[:8], 11, 0]]}}, "more time on the GPU"),
    ({"nccl": {"rows": [row("ncclSend", 1 << 50, 1)]}}, "more NCCL calls than fit"),
    ({"gpu": GPU | {"staged_bytes": 901}}, "more staged bytes")])
def test_a_record_that_cannot_be_true_is_refused(census, members, reason):
    write(census.spool, record(**members))
    census.ingest(code=None)
    ((_, given),) = reasons(census).values()
    assert reason in given


@pytest.mark.parametrize("gpu, share, found", [
    (GPU, 0.3, True), (GPU, 0.1, False), (GPU | {"staged_bytes": 400}, 0.3, False),
    ({"runtime": "cuda"}, 0.3, False)])
def test_advice_needs_most_bytes_staged_and_time_at_stake(tmp_path, gpu, share, found):
    (path,) = write(tmp_path, hours_run(shares={"none": share}, gpu=gpu))
    assert findings(tool("show", path).stdout) == ["staging"] * found
