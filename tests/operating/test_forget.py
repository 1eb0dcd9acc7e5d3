"""`mpicensus forget` leaves what a census would hold that never had the data."""
import getpass
import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from support.asking import ask
from support.census import Census
from support.ingesting import content, daemon, fault, files_in, wait_for
from support.jobs import import_jobs, job
from support.paths import ROOT
from support.records import RUNNING, STARTED, call_site, note, parts, record, write

DAY = 86400
NAME = "quillfeather"
NEXT_DAY = "2025-06-16T00:00Z"


def make_data():
    """(job id, user, day, job record, records), with a run that arrives in two loads."""
    data = []
    for job_id, (user, day) in enumerate([(NAME, 0), ("user2", 0), (NAME, 1), ("user2", 1),
                                          ("user2", 1), ("user3", 2)], start=1):
        started = STARTED + day * DAY
        records = parts(2, user=user, job=job_id, cluster="alpha", started=started,
                        executable=f"/home/{user}/solver")
        records.append(note(job_id, cluster="alpha", written=started) | {"user": user})
        data.append((job_id, user, day, job(job_id, started, user=user, project=f"of-{user}",
                                            name=f"by-{user}"), records))
    return data


DATA = make_data()


def load(census, data=DATA):
    for load_number in 0, 1:
        write(census.spool, *(part for *_, records in data for part in records[load_number::2]))
        census.ingest("--trust-user", env=fault())
    import_jobs(census, *(row[3] for row in data))
    return census


def answers(census):
    return [row for question in ("functions --by user", "message-sizes", "overview --by app")
            for row in ask(census, *question.split())[0]]


def all_bytes(census):
    def read(path):
        if path.suffix != ".zst" or not path.stat().st_size:
            return path.read_bytes()
        return path.read_bytes() + subprocess.check_output(["zstd", "-dc", path])
    return b"".join(read(path) for path in files_in(census.folder))


def add_mail(census):
    """The history of the last release, with the name in place of its first user's."""
    path = shutil.copy(ROOT / "tests/fixtures/1.0/census.db.mail", census.folder)
    with closing(sqlite3.connect(path)) as db:
        db.execute("UPDATE message SET user = ?1, address = ?1 || '@example.org' WHERE id = 1",
                   [NAME])
        db.commit()
    return path


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return load(Census(tmp_path_factory.mktemp("whole")))


def copy_of(census, folder):
    shutil.rmtree(folder, ignore_errors=True)
    copy = Census(folder)
    shutil.copytree(census.folder, folder, dirs_exist_ok=True)
    return copy


@pytest.fixture
def site(whole, tmp_path):
    return copy_of(whole, tmp_path / "site")


CHOICES = {
    "user": (("--user", NAME), lambda job_id, user, day: user == NAME),
    "job": (("--job", 4), lambda job_id, user, day: job_id == 4),
    "before": (("--before", NEXT_DAY), lambda job_id, user, day: day == 0),
}


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("choice", CHOICES)
def test_it_is_as_if_the_data_never_came_also_after_it_comes_again(site, tmp_path, choice, pruned):
    options, is_gone = CHOICES[choice]
    never = load(Census(tmp_path / "never"), [row for row in DATA if not is_gone(*row[:3])])
    if pruned:
        site.run("prune", "--before", "2026-01-01")
    site.run("forget", *options, "--yes")
    assert answers(site) == [pytest.approx(row) for row in answers(never)]
    assert pruned or content(site) == content(never)
    for (run_id,) in site.rows("SELECT run_id FROM runs"):
        assert not site.run("show", run_id).stderr
    load(site)
    site.run("rebuild")
    assert content(site) == content(never) and not files_in(site.spool)


def test_without_yes_it_only_says_what_would_go(site):
    before = content(site), all_bytes(site).count(NAME.encode())
    said = site.run("forget", "--user", NAME, env={"TZ": "UTC"}).stdout
    assert "2 runs, 0.0222 core-hours, from 2025-06-15 15:06 to 2025-06-16 15:06" in said
    assert "2 jobs, 8 core-hours" in said and "2 notes" in said and "add --yes" in said
    assert (content(site), all_bytes(site).count(NAME.encode())) == before


@pytest.mark.parametrize("pruned", [False, True])
def test_hosts_and_call_sites_go_with_the_last_run_that_has_them(census, pruned):
    shared = {"host": "shared-host", **call_site("/opt/apps/solver", "solve")}
    write(census.spool, record(user="user2", **shared),
          record(user=NAME, started=STARTED + DAY, **shared),
          record(user=NAME, host=f"desk-of-{NAME}", **call_site(f"/{NAME}/lib.so", f"by_{NAME}")))
    census.ingest("--trust-user")
    assert census.value("SELECT count(*) FROM callers") == 3
    if pruned:
        census.run("prune", "--before", "2026-01-01")
    census.run("forget", "--user", NAME, "--yes")
    assert NAME.encode() not in all_bytes(census)
    assert census.rows("SELECT busiest_host FROM runs") == [("shared-host",)]
    assert pruned or census.rows("SELECT host, symbol FROM hosts JOIN callers USING (run_id)") == [
        ("shared-host", "solve")]


def test_a_run_goes_and_its_job_stays(site):
    run_id = site.value("SELECT run_id FROM runs WHERE job_id = '4'")
    site.run("forget", "--run", run_id, "--yes")
    load(site)
    assert site.value("SELECT count(*) FROM runs") == 5
    assert site.value("SELECT runs FROM jobs WHERE job_id = '4'") == 0
    assert DATA[3][4][0]["id"].encode() not in all_bytes(site)


def test_no_byte_of_the_name_is_left_and_later_runs_count(site):
    add_mail(site)
    said = site.run("forget", "--user", NAME, "--yes").stdout
    assert "1 message in the mail history" in said and "Other users" not in said
    assert NAME.encode() not in all_bytes(site)
    assert "2 left out as forgotten" in import_jobs(site, *(row[3] for row in DATA)).stdout
    assert NAME.encode() not in all_bytes(site)
    write(site.spool, record(user=NAME, started=time.time() + 60, executable="/usr/bin/lmp"))
    site.ingest("--trust-user")
    assert site.rows("SELECT app FROM runs WHERE user = ?", NAME) == [("LAMMPS",)]


def test_the_logs_of_a_run_that_was_merged_into_another_go_too(census):
    launch = {"user": NAME, "launch": "one"}
    records = [record([rank], 3, STARTED + 4000 * (rank == 2), seconds=5000 if rank == 1 else 10,
                      host=f"node{rank}", **launch) for rank in (0, 2, 1)]
    for part in records:
        write(census.spool, part)
        census.ingest("--trust-user")
    assert b'"records":0' in all_bytes(census)
    census.run("forget", "--user", NAME, "--yes")
    assert NAME.encode() not in all_bytes(census)


def test_the_name_in_another_user_s_data_is_pointed_out(site):
    write(site.spool, record(user="user2", executable=f"/home/{NAME}/tool"))
    site.ingest("--trust-user")
    assert "contain this user's name: 1." in site.run("forget", "--user", NAME, "--yes").stdout


def test_the_user_s_copies_go(census):
    config = census.folder / "conf"
    config.write_text(f"[ingest]\nuser_logs = {census.folder / 'logs'}\n")
    write(census.spool, *(record(job=job_id, started=time.time() - 60) for job_id in (1, 2)))
    census.ingest("--config", config)
    census.run("forget", "--config", config, "--job", 1, "--yes")
    assert [path.stem for path in files_in(census.folder / "logs")] == [
        census.value("SELECT run_id FROM runs")]
    census.run("forget", "--config", config, "--user", getpass.getuser(), "--yes")
    assert not list((census.folder / "logs").iterdir())


@pytest.mark.parametrize("option", ["--job", "--run", "--user", "task"])
def test_a_running_job_s_snapshots_go_and_stay_away(census, option):
    config = census.folder / "conf"
    config.write_text("[site]\ndb = census.db\n[ingest]\nuser_logs = logs\n")
    going = [part for job_id, user in ((1, getpass.getuser()), (2, "nobody"))
             for part in parts(2, job=job_id, started=time.time() - 60, state=RUNNING, user=user,
                               launch=None)]
    for part in going[:2]:
        part["job"]["task"] = "9_1"
    load = "--config", config, "--trust-user", "--settle", 3600

    def copies():
        return len(list(census.folder.rglob("*.part.zst")))

    write(census.spool, *going)
    census.ingest(*load)
    assert copies() == 8
    run_id = json.loads(census.run("show", 1, "--format", "json").stdout)["run_id"]
    name = {"--job": 1, "--run": run_id, "--user": getpass.getuser(), "task": "9_1"}[option]
    command = "forget", "--config", config, option.replace("task", "--job"), name
    assert "2 records that are not loaded yet" in census.run(*command).stdout
    census.run(*command, "--yes")
    assert copies() == 4
    write(census.spool, *(part | {"sequence": 9} for part in going))
    census.ingest(*load)
    assert copies() == 4 and "still going" in census.run("show", 2).stdout
    census.run("show", 1, code=1)
    census.ingest(*load, "--settle", 0)
    assert census.value("SELECT job_id FROM runs") == "2"
    if option == "task":
        import_jobs(census, job(1, int(time.time()) - 70, task="9_1"))
        assert census.rows("SELECT * FROM jobs") == []


@pytest.mark.parametrize("kind", ["kill", "full"])
def test_after_a_fault_at_any_write_the_same_command_completes_it(site, tmp_path, kind):
    add_mail(site)
    command = "forget", "--user", NAME, "--yes"
    clean = copy_of(site, tmp_path / "clean")
    clean.run(*command)
    expected, codes = content(clean), set()
    for at in itertools.count(1):
        census = copy_of(site, tmp_path / "faulty")
        done = census.run(*command, env=fault(kind, at), code=None)
        if "fault\n" not in done.stderr:
            break
        codes.add(done.returncode)
        census.run(*command, env=fault())
        assert NAME.encode() not in all_bytes(census), f"after a fault at call {at}"
        assert content(census) == expected, f"after a fault at call {at}"
    assert at > 20 and (-signal.SIGKILL if kind == "kill" else 1) in codes


def test_status_tells_of_a_removal_that_was_cut_off(site):
    site.run("forget", "--user", NAME, "--yes", env=fault("kill", 12), code=-signal.SIGKILL)
    assert "removal is unfinished" in site.run("status", code=1).stdout
    site.run("forget", "--user", NAME, "--yes")
    assert "removal is unfinished" not in site.run("status", code=None).stdout


def test_it_works_beside_the_daemon(site):
    with daemon(site, "--trust-user", "--settle", 0) as running:
        site.run("forget", "--user", NAME, "--yes")
        write(site.spool, *DATA[0][4], record(user="user4"))
        wait_for(lambda: not files_in(site.spool))
        running.stop()
    assert site.value("SELECT count(*) FROM runs") == 5 and NAME.encode() not in all_bytes(site)


def test_backups_are_named_and_a_restored_one_is_cleaned_by_the_weekly_command(site):
    backups = site.folder / "census.db.backups"
    backups.mkdir()
    old, new = backups / "census-2026-01-01.db", backups / "census-2026-01-02.db"
    site.run("backup", old, "--archive-out", backups / "archive")
    said = site.run("forget", "--user", NAME, "--yes").stdout
    assert f"{old} (runs: 2, jobs: 2)" in said and "archive (until the next backup)" in said
    expected = content(site)
    site.run("backup", new, "--archive-out", backups / "archive")
    for path in site.folder.glob("census.db-*"):
        path.unlink()
    old.rename(site.db)
    assert "No scheduled backup" in site.run("forget", "--expired", "--yes").stdout
    assert content(site) == expected and NAME.encode() not in all_bytes(site)


def test_retention(site):
    config = site.folder / "conf"
    for setting, code, left in ("", 0, 6), ("400", 1, 6), (f"{time.time() - STARTED - 9}s", 0, 4):
        config.write_text(f"[site]\nretention = {setting}\n")
        site.run("forget", "--config", config, "--expired", "--yes", code=code)
        assert site.row("SELECT count(*), (SELECT count(*) FROM jobs) FROM runs") == (left, left)


def test_a_job_id_of_two_clusters_needs_the_cluster(site):
    import_jobs(site, job(4, cluster="beta"))
    assert "--cluster" in site.run("forget", "--job", 4, "--yes", code=1).stderr
    site.run("forget", "--job", 4, "--cluster", "beta", "--yes")
    assert site.rows("SELECT cluster, runs FROM jobs WHERE job_id = '4'") == [("alpha", 1)]


@pytest.mark.parametrize("options", ["", "--user a --job 1", "--user a --user b",
                                     "--before 2999-01-01", "--user a --cluster b"])
def test_wrong_usage(site, options):
    site.run("forget", *options.split(), "--yes", code=2)


def test_damage_stops_it_unless_it_may_be_erased(site):
    with open(site.folder / "census.db.archive/runs-000001.zst", "r+b") as file:
        file.seek(50)
        file.write(b"XXXX")
    assert "is damaged" in site.run("forget", "--user", NAME, "--yes", code=1).stderr
    site.run("forget", "--user", NAME, "--yes", "--skip-damage")
    assert NAME.encode() not in all_bytes(site) and "4 runs" in site.run("rebuild").stdout


@pytest.mark.parametrize("seed", range(3))
def test_a_shortened_batch_always_fits_its_place(census, seed):
    """Notes that are nearly the same save the least; long runs lie across several batches."""
    chance = random.Random(seed)
    job_ids = iter(range(100, 200))
    for count in 2, 2, 3, 5, 8:
        write(census.spool, *(note(next(job_ids)) for _ in range(count)))
        census.ingest("--trust-user", env=fault())
    write(census.spool, *(part | {"padding": [os.urandom(5000).hex()] * 10}
                          for _ in range(4) for part in parts(4, job=next(job_ids))))
    census.ingest("--trust-user", env=fault())
    for job_id in chance.sample(range(100, 124), 14):
        census.run("forget", "--job", job_id, "--yes", env=fault())
    before = content(census)
    census.run("rebuild", env=fault())
    assert content(census) == before and len(before["runs"]) + len(before["notes"]) == 10
    assert all_bytes(census).count(b'"mpicensus-log"') >= 10


def test_a_job_s_records_go_or_stay_with_its_attempt(census):
    later = STARTED + 100 * DAY
    import_jobs(census, job(7, user=None), job(7, later, user=None),
                job(8, project="p1") | {"started": None, "ended": None, "seconds": None})
    import_jobs(census, job(8, STARTED + 2 * DAY, submitted=STARTED - 60))
    census.run("forget", "--before", NEXT_DAY, "--yes")
    before = content(census)
    assert "lost" not in census.run("rebuild").stdout and content(census) == before
    assert census.rows("SELECT job_id, project FROM jobs ORDER BY 1") == [("7", None), ("8", "p1")]


def test_a_name_that_no_run_or_job_shows_goes_too_and_stays_out(census):
    import_jobs(census, job(1), job(2, user=NAME))
    import_jobs(census, job(2, user=NAME), options=["--undo"])
    write(census.spool, record(user=NAME))
    assert "hold no such data" in census.run("forget", "--user", NAME, "--yes").stdout
    census.ingest("--trust-user")
    assert NAME.encode() not in all_bytes(census)


def test_a_restored_file_of_the_archive_is_cleaned_by_the_weekly_command(site):
    path = site.folder / "census.db.archive/runs-000001.zst"
    old = path.read_bytes()
    site.run("forget", "--user", NAME, "--yes")
    expected = content(site)
    path.write_bytes(old)
    site.run("forget", "--expired", "--yes")
    site.run("rebuild")
    assert content(site) == expected and NAME.encode() not in all_bytes(site)


def test_a_job_takes_its_components_and_no_other_user_s_job(census):
    import_jobs(census, job(900), job(901, leader=900), job(902),
                job(902, STARTED - 300 * DAY, user="user2"))
    census.run("forget", "--job", 900, "--yes")
    assert "each had a job 902" in census.run("forget", "--job", 902, "--yes", code=1).stderr
    assert census.rows("SELECT job_id FROM jobs") == [("902",)] * 2


def test_damage_in_a_pruned_run_s_month_names_the_way_on(census):
    for job_id in 1, 2:
        write(census.spool, record(job=job_id, started=STARTED + 500 * job_id))
        census.ingest("--trust-user")
    census.run("prune", "--before", "2026-01-01")
    with open(census.folder / "census.db.archive/runs-000001.zst", "r+b") as file:
        file.seek(50)
        file.write(b"XXXX")
    command = "forget", "--job", 2, "--yes", "--skip-damage"
    assert "first run 'mpicensus rebuild'" in census.run(*command, code=1).stderr
    census.run("rebuild")
    census.run(*command)
    assert "removal is unfinished" not in census.run("status", code=None).stdout
