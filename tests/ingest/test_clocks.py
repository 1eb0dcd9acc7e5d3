"""A node's clock that is minutes off changes no figure and splits no run."""
import pytest

from support.census import Census
from support.ingesting import import_jobs
from support.records import STARTED, parts, record, write

FIGURES = "status, started, seconds, core_hours, mpi_fraction, communication_efficiency, project"


def run_with(errors, seconds):
    records = []
    for node, error in enumerate(errors):
        part = parts(4, launch="slurm:7.0", job=7, started=STARTED + error, seconds=seconds)[node]
        step_ns = seconds * 10**9 // 2
        records.append(part | {"timeline": {
            "started_us": (STARTED + error) * 10**6, "step_ns": step_ns,
            "rank_ns": [2 * step_ns] * 2, "mpi_ns": [step_ns, 0]}})
    return records


def shown(census):
    census.run("show", 7, "--html", census.folder / "run.html")
    return census.rows(f"SELECT {FIGURES} FROM runs"), (census.folder / "run.html").read_text()


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("seconds", [2, 7200])
@pytest.mark.parametrize("errors", [(0, 0, 0, 30), (-600, 0, 0, 0), (0, 120, -120, 0)], ids=str)
def test_a_run_is_as_with_right_clocks(tmp_path, errors, seconds, one_by_one):
    right, wrong = Census(tmp_path / "right"), Census(tmp_path / "wrong")
    for census, offsets in (right, [0] * 4), (wrong, errors):
        records = run_with(offsets, seconds)
        for batch in [[part] for part in reversed(records)] if one_by_one else [records]:
            write(census.spool, *batch)
            census.ingest("--trust-user")
    assert shown(wrong) == shown(right)


def test_a_short_run_on_such_a_node_joins_its_job(census):
    import_jobs(census, (7, "user1", STARTED, 10, 2))
    write(census.spool, record(job=7, started=STARTED + 600))
    census.ingest("--trust-user")
    assert census.value("SELECT runs FROM jobs") == 1
