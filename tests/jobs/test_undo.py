"""A dry run of `jobs import`, and taking an import out again."""
import pytest

from support.ingesting import content
from support.jobs import import_jobs, job
from support.records import STARTED, record, write

LOCAL = ("JobID|Cluster|User|Account|Submit|Start|End|NCPUS|State\n"
         "1|alpha|user1|cfd|2025-06-15T15:05:40|2025-06-15T15:06:40|2025-06-15T16:06:40|4|FAILED\n"
         "2|alpha|user1|cfd|2025-06-15T17:00:00|2025-06-15T17:00:00|2025-06-15T18:00:00|4|FAILED\n")


def load(census, zone, *options):
    return census.run("jobs", "import", "--timezone", zone, *options, "-", input=LOCAL)


@pytest.fixture
def site(census):
    write(census.spool, record(job=1))
    census.ingest("--trust-user")
    import_jobs(census, job(1, seconds=100, ended=None, state="RUNNING"), job(3, STARTED + 9999))
    return census


def test_a_dry_run_counts_and_changes_nothing(site):
    before = content(site)
    assert "1 new, 1 updated" in load(site, "UTC", "--dry-run").stdout
    site.run("rebuild")
    assert content(site) == before


def test_a_second_time_zone_is_noticed_and_can_be_undone(site):
    assert not load(site, "UTC").stderr
    before = content(site)
    assert "2 of its new jobs are known already at other times" in load(site, "Asia/Kolkata").stderr
    assert "Would take out 2" in load(site, "Asia/Kolkata", "--undo", "--dry-run").stdout
    assert site.value("SELECT count(*) FROM jobs") == 5
    assert "Took out 2" in load(site, "Asia/Kolkata", "--undo").stdout
    assert content(site) == before
    site.run("rebuild")
    assert content(site) == before


def test_what_earlier_records_said_comes_back(site):
    before = content(site)
    load(site, "UTC")
    assert site.value("SELECT project FROM runs") == "cfd"
    load(site, "UTC", "--undo")
    assert content(site) == before
    assert "1 new, 1 updated" in load(site, "UTC").stdout


def test_other_options_than_those_of_the_import_take_nothing_out(site):
    load(site, "UTC")
    before = content(site)
    assert "Took out 0" in load(site, "Europe/Oslo", "--undo").stdout and content(site) == before


@pytest.mark.parametrize("option", ["--dry-run", "--undo"])
def test_neither_makes_a_database(census, option):
    done = census.run("jobs", "import", option, "-", input=LOCAL, code=1)
    assert "there is no database at" in done.stderr and not census.db.exists()
