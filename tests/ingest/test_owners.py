"""Several accounts: an unprivileged daemon, and users who can vouch only for themselves."""
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from pytest import approx

from support.census import Census
from support.ingesting import content, fault, files_in, import_jobs, reasons, started, wait_for
from support.paths import TOOL
from support.records import RUNNING, STARTED, note, parts, record, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be several users")

DAEMON, USER1, USER2 = 60100, 60101, 60102  # accounts without names go by their numbers


class Site(Census):
    """The spool and the database belong to the daemon's account."""

    def __init__(self, folder):
        super().__init__(folder)
        self.tool = shutil.copy(TOOL, folder)
        self.config = folder / "mpicensus.ini"
        self.config.touch()
        for path, mode in (folder, 0o755), (self.spool, 0o3733):
            os.chown(path, DAEMON, DAEMON)
            path.chmod(mode)

    def run_as(self, uid, *command, code=0):
        done = subprocess.run([str(word) for word in command], user=uid, group=uid, extra_groups=[],
                              env={"MPICENSUS_CONFIG": self.config}, cwd="/", capture_output=True,
                              text=True)
        assert done.returncode == code, done.stderr
        return done

    def load(self, *arguments, uid=DAEMON, code=0):
        return self.run_as(uid, self.tool, "ingest", "--once", "--settle", 0, "--spool", self.spool,
                           "--db", self.db, *arguments, code=code)

    def submit(self, uid, *records, folder=None):
        paths = write(folder or self.spool, *records)
        for path in paths:
            os.chown(path, uid, DAEMON)
        return paths


@pytest.fixture
def site():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Site(Path(folder))


def test_the_files_owner_is_the_user_whatever_the_record_says(site):
    shard = site.spool / "3f"
    shard.mkdir()
    os.chown(shard, DAEMON, DAEMON)
    shard.chmod(0o3733)
    site.submit(USER1, record(user="root", uid=0), note(3) | {"user": "root"}, folder=shard)
    site.submit(0, record(user="user1"))
    site.load()
    assert sorted(site.rows("SELECT user FROM runs")) == [(str(USER1),), ("root",)]
    assert site.value("SELECT text FROM job_note JOIN name ON id = user") == str(USER1)
    assert files_in(site.spool) == []


def test_a_user_cannot_change_anothers_run(site):
    first, second = parts(2, job=7)
    site.submit(USER1, first)
    site.load()
    before = content(site)["runs"]
    site.submit(USER2, first | {"sequence": 9, "executable": "/bin/other"}, second)
    site.load()
    assert set(before) < set(content(site)["runs"])
    site.submit(USER1, second)
    site.load()
    assert sorted(site.rows("SELECT user, app, status FROM runs")) == \
        [(str(USER1), "solver", "complete"), (str(USER2), "other", "complete")]


def test_a_file_of_the_same_name_does_not_displace_a_waiting_part(site):
    snapshot = record(state=RUNNING)
    for uid in USER1, USER2:
        site.submit(uid, snapshot)
        site.load("--settle", "1h")
    site.load()
    assert site.value("SELECT count(DISTINCT user) FROM runs") == 2


def test_a_user_cannot_claim_anothers_job_or_more_than_their_own_had(site):
    site.load()
    import_jobs(site, (7, USER1, STARTED, 3600, 4))  # as root, which must not lock the daemon out
    greedy = {"job": 7, "seconds": 3600, "cpus": "0-999", "cores": 1000}
    site.submit(USER1, record(**greedy), record(**greedy))
    site.submit(USER2, record(job=7))
    site.load()
    assert site.rows("SELECT user, project, sum(core_hours) FROM runs GROUP BY 1, 2") == \
        [(str(USER1), "project1", approx(4)), (str(USER2), None, approx(20 / 3600))]
    site.run_as(DAEMON, site.tool, "jobs", "import", "--db", site.db, site.folder / "jobs.txt")


def test_files_that_their_owner_cannot_vouch_for_are_refused(site):
    shared, private = site.submit(USER1, record(), record())
    shared.chmod(0o666)
    private.chmod(0o600)
    site.run_as(USER2, "mkdir", site.spool / "folder.mpicensus")
    site.load()
    assert {name: kind for name, (kind, _) in reasons(site).items()} == {
        shared.name: "unsafe_mode", private.name: "unreadable", "folder.mpicensus": "not_a_file"}
    assert "bad file" not in site.load().stdout


def test_a_user_cannot_take_the_private_folder_or_look_into_it(site):
    site.run_as(USER2, "mkdir", "-m", "777", site.spool / ".ingest")
    site.submit(USER1, record(state=RUNNING))
    assert "not this account's" in site.load("--settle", "1h").stderr
    assert (site.spool / ".ingest").stat().st_uid == DAEMON
    site.run_as(USER2, "ls", site.spool / ".ingest", code=2)


def test_root_leaves_all_so_that_the_daemon_can_go_on(site):
    first, second = parts(2)
    site.load()
    site.submit(USER1, record(), first, {"bad": 1})
    site.load("--settle", "1h", uid=0)
    site.submit(USER1, second, {"bad": 2})
    assert "left as" not in site.load().stderr
    assert site.rows("SELECT status FROM runs") == [("complete",)] * 2


def test_any_user_can_load_their_own_from_a_shared_folder(site):
    for folder in site.folder, site.spool:
        folder.chmod(0o1777)
    site.submit(USER1, record())
    (foreign,) = site.submit(USER2, record())
    assert "run ingest as the spool's owner" in site.load(uid=USER1, code=1).stderr
    assert (site.value("SELECT user FROM runs"), files_in(site.spool)) == (str(USER1), [foreign])


def test_a_flood_does_not_hold_up_another_user(site):
    """The other user's record comes while the daemon is already deep in the flood."""
    site.load()
    site.submit(USER1, *(record(launch=str(number)) for number in range(500)))
    time.sleep(0.3)  # the daemon leaves files that are just written
    with started("ingest", "--spool", site.spool, "--db", site.db, env=fault("stop", 50),
                 stderr=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        site.submit(USER2, record())
        time.sleep(2.1)  # after which it scans again
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: site.value("SELECT count(*) FROM runs") == 501)
    place = site.value("SELECT run.id FROM run JOIN name ON name.id = user WHERE text = ?",
                       str(USER2))
    assert place < 200


def keep_copies(site, more=""):
    logs = site.folder / "logs"
    site.config.write_text(f"[site]\ndb = /nonexistent/census.db\n[ingest]\nuser_logs = {logs}\n"
                           + more)
    return logs


def test_only_its_user_can_read_a_copy(site):
    logs = keep_copies(site)
    first, late = parts(2, job=7, started=time.time() - 100, executable="/bin/mine")
    for part in first, late:
        site.submit(USER1, part)
        site.load()
    (copy,) = files_in(logs)
    site.run_as(USER1, "zstd", "-t", copy)
    site.run_as(USER1, "rm", copy, code=1)
    site.run_as(USER2, "cat", copy, code=1)
    site.run_as(USER2, "ls", copy.parent, code=2)
    for name in "7", site.value("SELECT run_id FROM runs"):
        shown = site.run_as(USER1, site.tool, "show", name).stdout
        assert "mine" in shown and "partial" not in shown
        assert "mine" not in site.run_as(USER2, site.tool, "show", name, code=1).stdout


def test_a_user_sees_their_own_running_job_and_nobody_else_does(site):
    logs = keep_copies(site)
    running = record(job=7, started=time.time() - 100, executable="/bin/mine", state=RUNNING)
    for user, same_id in (USER1, running), (USER2, running | {"executable": "/bin/other"}):
        site.submit(user, same_id)
        site.load("--settle", 3600)
    assert site.value("SELECT count(*) FROM runs") == 0
    for user, own, other in (USER1, "mine", "other"), (USER2, "other", "mine"):
        shown = site.run_as(user, site.tool, "show", "7").stdout
        assert f"{own}: " in shown and "still going" in shown and f"{other}: " not in shown
    for path in files_in(logs / str(USER1)) + files_in(site.db.with_suffix(".db.unloaded")):
        site.run_as(USER2, "cat", path, code=1)


def test_copies_are_bounded_by_count_and_age(site):
    logs = keep_copies(site, "user_logs_count = 3\n")
    site.submit(USER1, *(record(job=hours, started=time.time() - hours * 3600)
                         for hours in (1, 2, 3, 4, 5, 1000)))
    site.load()
    jobs = dict(site.rows("SELECT run_id, job_id FROM runs"))
    assert sorted(jobs[path.stem] for path in files_in(logs)) == ["1", "2", "3"]
    keep_copies(site, "user_logs_age = 90min\n")
    site.load()
    assert [jobs[path.stem] for path in files_in(logs)] == ["1"]


def test_without_acls_no_copy_is_made_and_the_run_still_loads(site):
    logs = keep_copies(site)
    site.submit(USER1, record(started=time.time()))
    assert "has no POSIX ACLs" in site.ingest("--config", site.config, env=fault("no-acl")).stderr
    assert (files_in(logs), site.value("SELECT count(*) FROM runs")) == ([], 1)


def status_of(site, code):
    return site.run_as(DAEMON, site.tool, "status", "--db", site.db, "--spool", site.spool,
                       code=code).stdout


def drop_junk(site, uid):
    site.submit(uid, *({"format": "junk"} for _ in range(101)), record(version=99))
    site.run_as(uid, "sh", "-ec", 'cd "$0"; touch x$$.v99.mpicensus; mkdir -p d$$.mpicensus/x'
                " d$$.refused/x", site.spool)
    site.load()


def test_one_users_junk_never_turns_the_status_red(site):
    site.config.write_text("[status]\nmax_wait = 1ms\n")
    drop_junk(site, USER1)
    time.sleep(1)  # ages are in whole seconds
    assert status_of(site, 0).endswith("No problems.\n")


def test_the_bad_records_of_two_users_do_while_they_are_recent(site):
    drop_junk(site, USER1)
    drop_junk(site, USER2)
    text = status_of(site, 1)
    assert "Problem: The quarantine holds" in text and "newer format wait, 2 in all" in text
    site.config.write_text("[status]\nrecent = 1ms\n")
    status_of(site, 0)


def test_a_user_cannot_label_the_site_synthetic(site):
    site.submit(USER1, record(synthetic=True))
    assert "needs --trust-user" in site.load().stderr
    assert site.value("SELECT count(*) FROM runs") == 0
