"""A run that no job record vouches for cannot outweigh the machine."""
import json

import pytest
from pytest import approx

from support.ingesting import content, import_jobs
from support.records import STARTED, record, write

HOUR = 3600
LARGEST_JOB = (1, "user2", STARTED, 10 * HOUR, 300)


def load(census, *records, options=()):
    write(census.spool, *records)
    census.ingest("--trust-user", *options)


def large(job=9, hours=100):
    return record(job=job, cpus="0-999", cores=1000, seconds=hours * HOUR)


def weights(census):
    """Also checks the sums that the queries read."""
    [answer] = json.loads(census.run("query", "overview", "--format", "json").stdout)
    assert answer["core_hours"] == approx(census.value("SELECT sum(core_hours) FROM runs"))
    return census.rows("SELECT round(core_hours, 3), capped FROM runs ORDER BY 1")


@pytest.mark.parametrize("jobs", [[], [LARGEST_JOB]], ids=["no-scheduler", "jobs"])
def test_a_claim_to_a_huge_world_counts_for_the_ranks_that_left_a_record(census, jobs):
    import_jobs(census, *jobs) if jobs else None
    load(census, record(ranks=[0], world_size=2**31 - 1, job=9, seconds=HOUR),
         record(ranks=[0], world_size=500, seconds=HOUR))
    assert weights(census) == [(1, 1), (500, 0)]
    assert "count for less than they claim: 1." in census.run("query", "overview").stdout
    assert "claim" not in census.run("query", "overview", "--max-ranks", 500).stdout
    status = json.loads(census.run("status", "--format", "json", code=None).stdout)
    assert status["capped_runs"] == 1


def test_a_site_with_no_scheduler_keeps_its_large_runs_unless_it_sets_a_limit(census):
    load(census, large())
    assert weights(census) == [(100000, 0)]
    config = census.folder / "site.conf"
    config.write_text("[ingest]\nmax_core_hours = 5000\n")
    load(census, large(hours=2), options=("--config", config))
    assert weights(census) == [(2000, 0), (5000, 1)]
    census.run("rebuild", "--config", config)
    assert weights(census) == [(2000, 0), (5000, 1)]


def test_the_limit_follows_the_largest_job_in_any_order(census):
    load(census, large())
    import_jobs(census, (2, "user2", STARTED, HOUR, 2))
    assert weights(census) == [(1000, 1)]
    import_jobs(census, LARGEST_JOB)
    assert weights(census) == [(3000, 1)]
    before = content(census)
    census.run("rebuild")
    assert content(census) == before
    import_jobs(census, (3, "user2", STARTED, 100 * HOUR, 2000))
    assert weights(census) == [(100000, 0)]


def test_its_own_job_record_lifts_the_cap(census):
    import_jobs(census, (1, "user2", STARTED, 100 * HOUR, 5000))
    load(census, record(ranks=[0], world_size=4000, job=9, seconds=HOUR))
    assert weights(census) == [(1, 1)]
    import_jobs(census, (9, "user1", STARTED, HOUR, 4000))
    assert weights(census) == [(4000, 0)]
