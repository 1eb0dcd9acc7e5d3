"""Lists of runs, `last`, arrays, and runs that are not loaded yet."""
import json
import os
import pwd
import time

import pytest

from support.advice import settings
from support.census import tool
from support.ingesting import started, wait_for
from support.jobs import import_jobs, job
from support.records import ABORTED, RUNNING, parts, record, write

ME = pwd.getpwuid(os.geteuid()).pw_name
EARLIER = int(time.time()) - 50_000


def run_of(number, task=None, **members):
    content = record(**{"job": number, "cluster": "alpha", "started": EARLIER + 100 * number,
                        "executable": f"/bin/app{number}", "user": ME} | members)
    if task:
        content["job"]["task"] = task
    return content


def listed(view):
    """The job, verdict, state and application of each line."""
    rows = [line.split() for line in view.splitlines() if " app" in line and line[:3] != "Job"]
    return [(row[0], *row[-3:]) for row in rows]


@pytest.fixture(params=["staff", "user"])
def show(request, census):
    """Runs `show` with the database, or with only the copies."""
    ingest = {"user_logs": "logs", "spool": "spool", "poll": 0.05}
    db = "census.db" if request.param == "staff" else "not-mine.db"
    census.config = settings(census.folder, ingest=ingest, site={"db": db})
    census.ingest(*census.config)
    return lambda *words, **options: tool("show", *words, *census.config, **options)


def load(census, *records):
    write(census.spool, *records)
    census.ingest(*census.config)


def test_ones_own_runs_are_listed_and_last_is_the_latest(census, show):
    assert "No recent MPI runs" in show().stdout
    assert "you have no recent MPI run" in show("last", code=1).stderr
    load(census, run_of(3, mpi=0.05), run_of(1, state=ABORTED, mpi=0.05),
         run_of(2, state=RUNNING, mpi=0.05))
    view = show().stdout
    assert listed(view) == [("1", "compute", "aborted", "app1"),
                            ("2", "compute", "partial", "app2"),
                            ("3", "compute", "complete", "app3")]
    assert max(map(len, view.splitlines())) <= 80
    assert show("last").stdout == show(3).stdout
    assert "app1" in show("last", "--against", 1).stdout
    rows = json.loads(show("--format", "json").stdout)
    assert [(row["run_id"], row["job_id"], row["started"]) for row in rows] == \
        census.rows("SELECT run_id, job_id, started FROM runs ORDER BY started")


def test_a_long_list_has_the_latest(census, show):
    load(census, *map(run_of, range(1, 26)))
    view = show().stdout
    assert [int(row[0]) for row in listed(view)] == list(range(6, 26)) and "--all" in view
    assert len(listed(show("--all").stdout)) == 25


def test_an_array_and_its_tasks(census, show):
    tasks = {3: "2_0", 4: "2_1", 2: "2_10", 22: "22_1"}
    load(census, *(run_of(number, task) for number, task in tasks.items()))
    import_jobs(census, *(job(number, EARLIER + 100 * number, user=ME, task=task)
                          for number, task in tasks.items()))
    view = show("2_1").stdout
    assert "app4: 2 ranks" in view and "job 2_1 (4)," in view and "There are" not in view
    assert [row[0] for row in listed(show(2).stdout.split("The largest")[0])] == \
        ["2_10", "2_0", "2_1"]
    show("2_2", code=1)


def test_an_array_of_pbs(census, show):
    load(census, run_of(1, job="7[0].head"), run_of(2, job="7[1].head"), run_of(3, job="77.head"))
    assert "There are 2 runs" in show(7).stdout
    assert "app2: 2 ranks" in show("7[1]").stdout and "app3: 2 ranks" in show(77).stdout


def test_a_run_that_is_still_going_is_shown_from_its_snapshot(census, show):
    load(census, run_of(1))
    going = parts(2, job=5, started=time.time() - 100, state=RUNNING, executable="/bin/app5")
    write(census.spool, *going)
    with started("ingest", "--db", census.db, *census.config):
        wait_for(lambda: not list(census.spool.glob("*.mpicensus")))
        write(census.spool, *(part | {"sequence": 2, "executable": "/bin/app6"} for part in going))
        wait_for(lambda: not list(census.spool.glob("*.mpicensus")) and "app6" in show().stdout)
    census.ingest(*census.config, "--settle", 3600)
    done = show(5)
    assert "app6: 4 ranks on 2 nodes" in done.stdout and "still going" in done.stdout
    assert show("last").stdout == done.stdout
    assert [row[2] for row in listed(show().stdout)] == ["complete", "unfinished"]
    run_id = json.loads(show(5, "--format", "json").stdout)["run_id"]
    assert show(run_id).stdout == done.stdout
    census.ingest(*census.config)
    assert [row[2] for row in listed(show().stdout)] == ["complete", "partial"]
    assert "still going" not in show(run_id).stdout
    assert not list(census.folder.rglob("*.part.zst"))


def test_a_running_job_without_a_hint_is_found_by_its_run_id(census, show):
    write(census.spool, *parts(3, job=5, launch=None, started=time.time() - 100, state=RUNNING))
    census.ingest(*census.config, "--settle", 3600)
    run_id = json.loads(show(5, "--format", "json").stdout)["run_id"]
    assert "6 ranks on 3 nodes" in show(run_id).stdout and "of the 6" not in show(run_id).stdout
    census.ingest(*census.config)
    assert census.value("SELECT run_id FROM runs") == run_id


def test_a_run_that_goes_on_after_it_was_loaded_is_shown_as_it_is_now(census, show):
    same = {"started": time.time() - 400, "state": RUNNING, "id": "a" * 32}
    load(census, run_of(5, seconds=20, **same))
    write(census.spool, run_of(5, seconds=300, sequence=9, **same))
    census.ingest(*census.config, "--settle", 3600)
    for name in 5, census.value("SELECT run_id FROM runs"):
        assert "for 5" in show(name).stdout and "still going" in show(name).stdout
    assert [row[2] for row in listed(show().stdout)] == ["unfinished"]


def test_a_running_run_is_told_from_an_earlier_one_with_the_same_hint(census, show):
    load(census, run_of(5, launch="same"))
    write(census.spool, *parts(2, job=5, cluster="alpha", launch="same", ranks_per_node=1,
                               started=time.time() - 100, state=RUNNING, executable="/bin/app6"))
    census.ingest(*census.config, "--settle", 3600)
    ids = [row["run_id"] for row in json.loads(show("--format", "json").stdout)]
    assert "app5: " in show(ids[0]).stdout and "app6: 2 ranks on 2 nodes" in show(ids[1]).stdout
    census.ingest(*census.config)
    assert census.rows("SELECT run_id FROM runs ORDER BY started") == [(ids[0],), (ids[1],)]


def test_a_copy_that_has_failed_is_made_later(census):
    blocked = census.folder / "census.db.unloaded"
    census.ingest()
    blocked.touch()
    write(census.spool, run_of(5, started=time.time() - 100, state=RUNNING))
    with started("ingest", "--db", census.db, "--spool", census.spool, "--poll", 0.05) as daemon:
        wait_for(lambda: not list(census.spool.glob("*.mpicensus")))
        time.sleep(0.2)
        blocked.unlink()
        wait_for(lambda: list(blocked.glob("*.part.zst")))
        assert daemon.poll() is None
    assert "still going" in census.run("show", 5).stdout


def test_a_damaged_snapshot_is_left_out_until_ingest_starts_again(census, show):
    load(census, run_of(1))
    write(census.spool, run_of(2, started=time.time() - 100, state=RUNNING))
    census.ingest(*census.config, "--settle", 3600)
    for path in census.folder.rglob("*.part.zst"):
        path.write_bytes(path.read_bytes()[:-9])
    done = show()
    assert [row[0] for row in listed(done.stdout)] == ["1"] and "it is damaged" in done.stderr
    census.ingest(*census.config, "--settle", 3600)
    assert [row[0] for row in listed(show().stdout)] == ["1", "2"]


def test_staff_list_another_users_runs_with_their_jobs_states(census):
    write(census.spool, run_of(1, user="user1", state=RUNNING), run_of(2))
    census.ingest("--trust-user")
    import_jobs(census, job(1, EARLIER + 100, state="TIMEOUT"))
    assert [row[2:] for row in listed(census.run("show", "--user", "user1").stdout)] == \
        [("timeout", "app1")]
    assert "app1" in census.run("show", "last", "--user", "user1").stdout
    assert [row[0] for row in listed(census.run("show").stdout)] == ["2"]


def test_a_list_that_cannot_be_given_says_why(tmp_path):
    config = settings(tmp_path, site={"db": "not-mine.db"}, ingest={"spool": "none"})
    assert "keeps no copies" in tool("show", *config, code=1).stderr
    assert "the runs of others" in tool("show", "--user", "user1", *config, code=1).stderr
    assert "--html needs a run" in tool("show", "--html", "x", *config, code=2).stderr
