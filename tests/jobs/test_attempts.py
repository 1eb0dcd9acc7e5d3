"""One row for each attempt of a job, however often and in whatever order it is reported."""
import itertools
import os
import subprocess

import pytest

from support.census import Census
from support.ingesting import wait_for
from support.jobs import SAMPLES, all_jobs, import_jobs, import_text, job
from support.paths import TOOL
from support.records import STARTED

DAY = 86400


def archive_bytes(census):
    return sum(file.stat().st_size for file in census.folder.glob("census.db.archive/**/*"))


def import_samples(census):
    names = "sacct-steps.txt", "rest-jobs.json", "pbs.log", "plain.csv"
    return census.run("jobs", "import", "--timezone", "UTC", *(SAMPLES / name for name in names))


def test_importing_twice_changes_nothing(census):
    import_samples(census)
    before = all_jobs(census), archive_bytes(census)
    assert import_samples(census).stdout.count(": 0 new, 0 updated") == 4
    assert (all_jobs(census), archive_bytes(census)) == before


def test_rebuild_gives_the_same_jobs(census):
    import_samples(census)
    import_jobs(census, job(1, name='=1+1, "x"', user="#user", cluster=None), job("#2"))
    before = all_jobs(census)
    for file in census.folder.glob("census.db*"):
        if file.is_file():
            file.unlink()
    census.run("rebuild")
    assert all_jobs(census) == before and len(before) == 30


def test_the_record_that_saw_most_wins_in_any_order(tmp_path):
    life = [job(1, state="PENDING") | {"started": None, "ended": None, "seconds": None},
            job(1, seconds=100, ended=None, state="RUNNING", name="allocation"),
            job(1, started=STARTED + 30, submitted=STARTED - 60, state="COMPLETED", name="solver")]
    for number, order in enumerate(itertools.permutations(life)):
        census = Census(tmp_path / str(number))
        import_jobs(census, *order)
        assert census.rows("SELECT name, started, core_hours, state FROM jobs") == [
            ("solver", STARTED + 30, 4, "COMPLETED")]


@pytest.mark.parametrize("second, rows", [
    (job(1, cluster="beta"), 2),
    (job(1, started=STARTED + 400 * DAY), 2),
    (job(1, started=STARTED + 3600, submitted=STARTED - 60), 2),
    (job(1, started=STARTED + DAY, submitted=None), 2),
    (job(1, cluster=None, user="user2"), 2),
    (job(1, cluster=None), 1),
    (job(1, submitted=None, user=None), 1),
], ids=["other cluster", "reused id", "rerun", "no submit", "other user", "no cluster", "sparse"])
def test_what_tells_attempts_apart(tmp_path, second, rows):
    results = []
    for number, order in enumerate([(job(1), second), (second, job(1))]):
        census = Census(tmp_path / str(number))
        import_jobs(census, *order)
        results.append(sorted(all_jobs(census), key=str))
    assert len(results[0]) == rows and results[0] == results[1]


@pytest.mark.parametrize("step", [1, -1])
def test_a_task_without_its_raw_id_is_not_doubled(census, step):
    rest = f"|user1|{STARTED}|60\n"
    files = [f"JobID|User|Start|Elapsed\n5_0{rest}13+1{rest}",
             f"JobID|JobIDRaw|User|Start|Elapsed\n5_0|6{rest}13+1|14{rest}"]
    assert "JobIDRaw" in "".join(import_text(census, text).stderr for text in files[::step])
    assert census.rows("SELECT job_id, task, leader FROM jobs") == [
        ("6", "5_0", None), ("14", None, "13")]


def test_a_killed_import_is_completed_by_the_next(census):
    count = 50000
    text = "JobID|Start|ElapsedRaw\n" + "".join(f"{i}|{STARTED}|60\n" for i in range(count))
    import_jobs(census, job("earlier"))
    with subprocess.Popen([TOOL, "jobs", "import", "--config", os.devnull, "--db", census.db, "-"],
                          stdin=subprocess.PIPE, text=True) as importer:
        importer.stdin.write(text)
        importer.stdin.flush()
        wait_for(lambda: census.value("SELECT count(*) FROM jobs") > 1)
        importer.kill()
    assert census.value("SELECT count(*) FROM jobs") < count
    import_text(census, text)
    counts = "SELECT count(*), count(DISTINCT job_id) FROM jobs"
    assert census.row(counts) == (count + 1, count + 1)
    census.run("rebuild")
    assert census.row(counts) == (count + 1, count + 1)


def test_a_failure_of_the_archive_stores_nothing(census):
    (census.folder / "census.db.archive").write_text("a file in the folder's place")
    assert "census.db.archive" in census.run("jobs", "import", SAMPLES / "plain.csv", code=1).stderr
    assert all_jobs(census) == []


@pytest.mark.parametrize("step", [1, -1])
def test_the_longest_step_is_kept_across_periods(census, step):
    header = "JobID|Start|End|ElapsedRaw|State|NodeList|JobName\n"
    periods = [f"500|{STARTED}|Unknown|36000|RUNNING|n[1-4]|run.sh\n"
               f"500.0|{STARTED}|{STARTED + 35900}|35900|COMPLETED|n[1-4]|vasp_std\n",
               f"500|{STARTED}|{STARTED + 37100}|37100|COMPLETED|n[1-4]|run.sh\n"
               f"500.1|{STARTED + 35900}|{STARTED + 37100}|1200|COMPLETED|n1|tar\n"]
    for period in periods[::step]:
        import_text(census, header + period)
    for _ in "imported", "rebuilt":
        assert census.rows("SELECT state, step_name, step_seconds, node_list FROM jobs") == [
            ("COMPLETED", "vasp_std", 35900, "n[1-4]")]
        census.run("rebuild")


@pytest.mark.parametrize("submitted", [lambda started: STARTED - 60, lambda started: started,
                                       lambda started: None], ids=["once", "each", "unknown"])
def test_each_of_many_attempts_is_found_again(census, submitted):
    def attempts(**columns):
        starts = [STARTED + 100 * (number * 7 % 60) for number in range(60)]
        return [job(1, started, 50, submitted=submitted(started), **columns) for started in starts]

    assert "60 new" in import_jobs(census, *attempts()).stdout
    assert "0 new, 60 updated" in import_jobs(census, *attempts(project="physics")).stdout
