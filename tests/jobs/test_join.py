"""Runs meet their jobs, whichever comes first, and share the job's core-hours."""
import json
import random

import pytest
from pytest import approx

from support.census import Census
from support.jobs import import_jobs, job
from support.records import STARTED, record, write

HOUR = 3600
REFUSED = "1 (another user's)"


def run(job_id=1, ranks=2, seconds=HOUR, cluster="alpha", **options):
    return record(job=job_id, ranks=ranks, seconds=seconds, cluster=cluster, **options)


def ingest(census, *records):
    write(census.spool, *records)
    census.ingest("--trust-user")


@pytest.fixture(params=["jobs first", "runs first"])
def load(request, census):
    def in_this_order(jobs, runs):
        steps = [lambda: import_jobs(census, *jobs), lambda: ingest(census, *runs)]
        for step in steps if request.param == "jobs first" else reversed(steps):
            step()
    return in_this_order


def hours(census):
    return [value for (value,) in census.rows("SELECT core_hours FROM runs ORDER BY started, user")]


def runs_of_jobs(census):
    return [value for (value,) in census.rows("SELECT runs FROM jobs ORDER BY started, job_id")]


def test_a_run_takes_its_job_s_labels_and_keeps_hours_that_fit(census, load):
    load([job(1, project="physics", partition="batch")], [run(cluster=None, project="claimed")])
    assert census.row("SELECT cluster, project, partition, core_hours FROM runs") == (
        "alpha", "physics", "batch", 2)
    assert runs_of_jobs(census) == [1]


def test_overlapping_runs_share_in_proportion(census, load):
    load([job(1, cores=4)], [run(ranks=6), run(ranks=2, started=STARTED + 1)])
    assert hours(census) == approx([3, 1])
    assert runs_of_jobs(census) == [2]


def test_a_later_run_rescales_the_earlier(census):
    import_jobs(census, job(1, cores=4))
    ingest(census, run(ranks=4))
    ingest(census, run(ranks=4, started=STARTED + 1))
    assert hours(census) == approx([2, 2])


def test_another_user_s_job_cannot_be_claimed(census, load):
    load([job(1, cores=4, project="physics")], [run(ranks=4), run(ranks=64, user="user2")])
    for _ in "as loaded", "as rebuilt":
        assert census.rows("SELECT user, job_id, project, core_hours FROM runs ORDER BY user") == [
            ("user1", "1", "physics", 4), ("user2", REFUSED, None, 4)]
        assert census.rows("SELECT runs.user FROM runs JOIN jobs USING (cluster, job_id)") == [
            ("user1",)]
        assert runs_of_jobs(census) == [1]
        shown = census.run("show", "1").stdout
        assert "user1" in shown and "user2" not in shown
        census.run("rebuild")


def test_a_claim_is_refused_unless_the_id_may_have_been_reused(census, load):
    load([job(1)], [run(user="user2", started=STARTED + later * HOUR) for later in (5, 500)])
    assert census.rows("SELECT job_id FROM runs ORDER BY started") == [(REFUSED,), ("1",)]


def test_a_refused_run_joins_its_own_job_when_that_comes(census, load):
    later = STARTED + 2 * HOUR
    load([job(1, cores=1)], [run(ranks=8, user="user2", started=later)])
    assert census.row("SELECT job_id, core_hours FROM runs") == (REFUSED, 1)
    import_jobs(census, job(1, later, user="user2", cores=8, project="own"))
    assert census.row("SELECT job_id, project, core_hours FROM runs") == ("1", "own", 8)


def test_a_record_that_bears_the_mark_is_judged_like_any_other(census, load):
    load([job(1, cores=4)], [run(REFUSED, ranks=8)])
    assert census.row("SELECT job_id, core_hours FROM runs") == ("1", 4)


def test_a_refused_run_stays_refused_when_it_is_updated(census):
    import_jobs(census, job(1, cores=1))
    first = run(user="user2")
    for sequence in 1, 2:
        ingest(census, first | {"sequence": first["sequence"] + sequence})
        assert census.row("SELECT job_id, core_hours FROM runs") == (REFUSED, 1)


def test_a_run_cannot_outgrow_its_job_by_starting_early(census, load):
    load([job(1, cores=4)], [run(ranks=64, started=STARTED - 50 * HOUR, seconds=100 * HOUR)])
    assert hours(census) == approx([4])


def test_time_picks_among_requeues_and_reused_ids(census, load):
    starts = [STARTED, STARTED + HOUR, STARTED + 9000 * HOUR]
    load([job(1, start, project=f"p{i}", submitted=start) for i, start in enumerate(starts)],
         [run(started=start, seconds=60) for start in [*starts, STARTED + 9100 * HOUR]])
    assert census.rows("SELECT project FROM runs ORDER BY started") == [
        ("p0",), ("p1",), ("p2",), (None,)]


def test_clusters_keep_their_own_ids(census, load):
    load([job(1, project="a"), job(1, cluster="beta", project="b"),
          job(2, cluster=None, project="any")],
         [run(), run(cluster="beta"), run(cluster="gamma"), run(2, cluster="delta")])
    assert census.rows("SELECT cluster, project FROM runs ORDER BY cluster") == [
        ("alpha", "a"), ("beta", "b"), ("delta", "any"), ("gamma", None)]


def test_the_components_of_a_heterogeneous_job_are_one(census, load):
    load([job(13, cores=2), job(14, cores=6, leader=13)],
         [run(13, ranks=8), run(14, ranks=8, started=STARTED + 1)])
    assert hours(census) == approx([4, 4])
    assert runs_of_jobs(census) == [2, 2]


def test_a_component_that_comes_late_gives_hours_back(census):
    ingest(census, run(13, ranks=8))
    import_jobs(census, job(13, cores=2))
    assert hours(census) == approx([2])
    import_jobs(census, job(14, cores=6, leader=13))
    assert hours(census) == approx([8])


def test_a_running_job_has_had_its_cores_since_it_was_seen(census, load):
    load([job(1, cores=4, seconds=60, ended=None)], [run(ranks=8, seconds=2 * HOUR)])
    assert hours(census) == approx([8], rel=1e-3)
    import_jobs(census, job(1, cores=4, seconds=HOUR))
    assert hours(census) == approx([4])


def test_a_run_outside_the_final_record_gets_its_own_labels_back(census):
    import_jobs(census, job(1, cores=1, ended=None, project="physics"))
    ingest(census, run(ranks=8, started=STARTED + 5 * HOUR, project="own"))
    assert census.value("SELECT project FROM runs") == "physics"
    import_jobs(census, job(1, cores=1))
    assert census.row("SELECT project, core_hours FROM runs") == ("own", 8)
    assert runs_of_jobs(census) == [0]


def test_a_job_of_unknown_size_or_with_no_start_caps_nothing(census, load):
    load([job(1, cores=None), job(2) | {"started": None, "seconds": 0}], [run(1), run(2)])
    assert hours(census) == [2, 2]
    assert runs_of_jobs(census) == [0, 1]


def random_site(dice):
    """Few ids, users and hours, so that they collide. Each job is first seen while it runs."""
    jobs, runs = [], []
    for number in range(40):
        final = job(dice.randrange(6), STARTED + 2 * number * HOUR, dice.randrange(1, 2 * HOUR),
                    cluster=dice.choice(["alpha", "beta"]), user=dice.choice(["user1", "user2"]),
                    cores=dice.randrange(1, 9), project=f"p{number}")
        jobs += [final, final | {"ended": None, "seconds": 0}]
        runs += [run(final["job_id"], dice.randrange(1, 9), cluster=final["cluster"],
                     user=dice.choice(["user1", "user2"]),
                     started=final["started"] + dice.randrange(HOUR)) for _ in range(3)]
    return jobs, runs


def test_no_order_changes_the_outcome_or_exceeds_a_job(tmp_path):
    dice = random.Random(1)
    jobs, runs = random_site(dice)
    outcomes = []
    for name in "one", "other":
        census = Census(tmp_path / name)
        dice.shuffle(jobs)
        dice.shuffle(runs)
        for part in range(3):
            ingest(census, *runs[part::3])
            import_jobs(census, *jobs[part::3])
        outcomes.append(census.rows("SELECT run_id, job_id, project, round(core_hours, 9) "
                                    "FROM runs ORDER BY 1") + runs_of_jobs(census))
    assert outcomes[0] == outcomes[1]
    shares = [share for (share,) in census.rows(
        "SELECT sum(runs.core_hours) / jobs.core_hours FROM runs JOIN jobs USING (project, user) "
        "GROUP BY project")]
    assert len(shares) > 20 and max(shares) == approx(1)
    hours_by_sums = census.run("query", "apps", "--format", "json").stdout
    assert json.loads(hours_by_sums)[0]["core_hours"] == approx(sum(hours(census)))
