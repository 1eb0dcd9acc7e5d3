import json
import re
import time

import pytest

from support.ingesting import fault, wait_for
from support.jobs import import_jobs, job
from support.records import record, write

DAY = 86400


def status(census, *options, code=0, **settings):
    config = census.folder / "status.conf"
    config.write_text("[status]\n" + "".join(f"{key} = {text}\n" for key, text in settings.items()))
    return census.run("status", "--config", config, "--spool", census.spool, *options,
                      code=code).stdout


def measures(census, **options):
    return json.loads(status(census, "--format", "json", **options))


@pytest.fixture
def site(census):
    """Of two recent jobs, the one with a quarter of the core-hours has a run."""
    started = int(time.time()) - 7200
    import_jobs(census, job(1, started, cores=2), job(2, started, cores=6),
                job(3, started - 9 * DAY))
    write(census.spool, record(job=1, cluster="alpha", started=started, seconds=3600))
    census.ingest("--trust-user")
    return census


def test_a_healthy_site(site):
    write(site.spool, record(), record())
    found = measures(site)
    assert found.items() >= {
        "healthy": True, "problems": [], "daemon_running": False, "backlog_records": 2,
        "quarantined_records": 0, "last_sync_age_seconds": None, "recent_jobs": 2,
        "coverage_jobs_ratio": 0.5, "coverage_core_hours_ratio": 0.25}.items()
    assert found["newest_record_age_seconds"] == pytest.approx(3600, abs=300)
    text = status(site)
    assert "25.0% of the core-hours and 50.0% of the 2 jobs in the last 7 days" in text
    assert text.endswith("No problems.\n")


def test_an_old_backlog_is_a_problem(site):
    write(site.spool, record())
    wait_for(lambda: measures(site)["backlog_age_seconds"] >= 1)
    assert "Problem: A record has waited for" in status(site, code=1, max_wait="1ms")


@pytest.mark.parametrize("setting, problem", [({"max_record_age": "10min"}, "No record has come"),
                                              ({"min_coverage": "30%"}, "Only 25.0%")])
def test_the_site_s_limits(site, setting, problem):
    [found] = measures(site, code=1, **setting)["problems"]
    assert found.startswith(problem)


def test_the_quarantine_by_reason_in_every_format(site):
    for name in "a", "b":
        (site.spool / f"{name * 32}.mpicensus").symlink_to("elsewhere")
    site.ingest(code=None)
    [(reason, count)] = measures(site)["quarantine_by_reason"].items()
    assert count == 2 and f"2 records: 2 {reason}" in status(site)

    lines = status(site, "--format", "prometheus", code=1, max_quarantined=1).splitlines()
    samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    assert samples["mpicensus_problems"] == "1"
    assert samples[f'mpicensus_quarantine_by_reason{{reason="{reason}"}}'] == "2"
    assert "mpicensus_last_sync_age_seconds" not in samples
    for name in samples:
        assert f"# TYPE {re.match('[a-z_]+', name)[0]} gauge" in lines


def test_a_spool_that_has_gone_is_a_problem(site):
    site.spool.rmdir()
    text = status(site, code=1)
    assert f"no spool at {site.spool}" in text
    assert f"Problem: The spool {site.spool} cannot be reached: No such file" in text


def test_a_failed_sync_is_a_problem_until_one_succeeds(site):
    for program, code in ("false", 1), ("true", 0):
        config = site.folder / "sync.conf"
        config.write_text(f"[jobs]\nsacct = {program}\nretries = 0\nbackfill = 1min\n")
        site.run("jobs", "sync", "--config", config, code=code)
        found = measures(site, code=code)
        assert found["last_sync_failed"] == bool(code)
        assert (found["last_sync_age_seconds"] is None) == bool(code)


def test_a_missing_database_and_a_wrong_format(census):
    assert "no database" in census.run("status", code=1).stderr
    census.run("status", "--format", "xml", code=2)


def test_a_disk_with_too_little_room_is_a_problem(site):
    assert f"Problem: The disk of {site.db} is full" in status(site, code=1, min_free="1000TiB")


def test_an_ingest_that_cannot_write_is_a_problem_until_one_can(site):
    """As under a quota, which the free room of the disk does not show."""
    write(site.spool, record())
    site.ingest("--trust-user", env=fault("full", 1), code=1)
    assert "Problem: Ingest cannot load records: " in status(site, code=1)
    site.ingest("--trust-user")
    status(site)
