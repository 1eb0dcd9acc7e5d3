import time

import pytest

from support.jobs import import_jobs, job
from support.records import call, record, write

DAY = 86400
OLD = int(time.time()) - 400 * DAY
NEW = int(time.time()) - DAY


@pytest.fixture
def site(census):
    functions = [call("MPI_Allreduce", 100, 50, 8, 2), call("MPI_Send", 10, 20, 4096, 2)]
    write(census.spool, *(record(started=started, user=user, seconds=3600, functions=functions,
                                 job=number)
                          for number, (started, user) in
                          enumerate([(OLD, "user1"), (OLD, "user2"), (NEW, "user1")], start=1)))
    census.ingest("--trust-user")
    return census


def answers(site):
    return [site.run("query", name, "--format", "csv", *filters).stdout
            for name in ("overview", "functions", "message-sizes") for filters in
            ((), ("--user", "user2"))]


def test_detail_goes_and_totals_stay(site):
    columns = "SELECT run_id, core_hours, mpi_seconds, mpi_fraction FROM runs"
    before = answers(site), site.rows(columns)
    assert "of 2 runs" in site.run("prune", "--older-than", "1y").stdout
    assert (answers(site), site.rows(columns)) == before
    assert site.rows("SELECT started, pruned, run_id IN (SELECT run_id FROM calls), "
                     "run_id IN (SELECT run_id FROM sizes) FROM runs ORDER BY started") == [
        (OLD, 1, 0, 0), (OLD, 1, 0, 0), (NEW, 0, 1, 1)]
    assert "of 0 runs" in site.run("prune", "--older-than", "1y").stdout
    assert answers(site) == before[0]


def test_a_dry_run_and_the_default_age_drop_nothing(site):
    assert "of 3 runs" in site.run("prune", "--before", "2099-01-01", "--dry-run").stdout
    assert "of 0 runs" in site.run("prune").stdout
    assert site.value("SELECT count(*) FROM calls") == 6


def test_an_age_needs_its_unit(site):
    assert "such as 730d" in site.run("prune", "--older-than", 730, code=2).stderr
    assert site.value("SELECT count(*) FROM calls") == 6
    assert "of 3 runs" in site.run("prune", "--older-than", 0).stdout


def test_a_late_job_joins_a_pruned_run_and_leaves_its_figures(site):
    site.run("prune", "--older-than", "1y")
    functions = site.run("query", "functions", "--format", "csv").stdout
    import_jobs(site, job(1, OLD, cores=1, project="late"))
    assert site.value("SELECT runs FROM jobs") == 1
    assert site.row("SELECT project, core_hours FROM runs WHERE job_id = '1'") == (None, 2)
    assert site.run("query", "functions", "--format", "csv").stdout == functions
