"""`mpicensus init` makes a site, and `mpicensus doctor` finds what is wrong with one."""
import getpass
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.census import tool
from support.mpi import MPIS, OPEN_MPI, launch
from support.paths import BUILD, COLLECTOR, TOOL
from support.records import record, write
from support.slurmrestd import TOKEN, Server


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "etc/site.conf"
        self.spool = folder / "spool"
        self.init("--spool", "spool", "--db", "data/census.db", "--name", "Site #1")

    def init(self, *options, **how):
        return tool("init", "--config", self.config, "--account", getpass.getuser(), *options,
                    cwd=self.folder, umask=0o077, **how)

    def add(self, name, text):
        with open(self.config.parent / name, "a") as file:
            file.write(text)

    def doctor(self, *options, code=1):
        """Its findings, unwrapped. Without options it starts no run."""
        done = tool("doctor", "--config", self.config, *(options or ("--launcher", "none")),
                    env=OPEN_MPI, code=code)
        return " ".join(done.stdout.split())


@pytest.fixture
def site():
    """In a folder that all users can pass, which pytest's own is not."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        site = Site(Path(folder))
        # A scheduler with no jobs: the machine's own sacct would look for a real controller.
        site.add("site.conf", "[doctor]\ntimeout = 30\n[jobs]\nsacct = true\n")
        yield site


def mode(path):
    return path.stat().st_mode & 0o7777


def test_init_sets_the_modes_whatever_the_umask(site):
    names = "etc", "etc/site.conf", "etc/collector.conf", "spool", "data", "data/census.db"
    assert [mode(site.folder / name) for name in names] == [0o755, 0o644, 0o644, 0o3733, 0o2750,
                                                            0o640]
    assert tool("config", "site.name", "--config", site.config).stdout == "Site #1\n"
    assert (site.folder / "etc/collector.conf").read_text() == f"spool = {site.spool}\n"


def test_init_again_keeps_what_is_there(site):
    before = site.config.read_text()
    site.init("--shards")
    assert mode(site.spool / "ff") == 0o3733
    assert "exists with another site.db" in site.init("--db", "other.db", code=1).stderr
    assert site.config.read_text() == before


def test_an_init_that_failed_can_be_tried_with_another_path(tmp_path):
    (tmp_path / "file").touch()
    for folder, code in ("file", 1), ("data", 0):
        tool("init", "--config", tmp_path / "site.conf", "--account", getpass.getuser(),
             "--spool", tmp_path / "spool", "--db", tmp_path / folder / "census.db", code=code)


def test_init_leaves_a_folder_in_use_alone(tmp_path):
    tmp_path.chmod(0o1777)
    tool("init", "--config", tmp_path / "site.conf", "--account", getpass.getuser(),
         "--spool", tmp_path / "spool", "--db", tmp_path / "census.db",
         "--user-logs", tmp_path / "logs")
    assert (mode(tmp_path), mode(tmp_path / "census.db")) == (0o1777, 0o640)


def test_a_new_site_is_sound_and_real_runs_reach_its_database(site):
    findings = site.doctor("--timeout", 60, code=0)
    assert findings.count("a run of two ranks reached the database") == len(MPIS)
    assert "PAPI" in findings and "0 faults" in findings


def test_the_advice_on_modes_mends_them(site):
    site.spool.chmod(0o777)
    (site.folder / "data").chmod(0o755)
    (site.folder / "data/census.db").chmod(0o644)
    (site.folder / "etc/collector.conf").chmod(0o600)
    findings = site.doctor()
    assert "3 faults" in findings
    for command in (f"chmod 3733 {site.spool}", f"chmod 2750 {site.folder}/data",
                    f"chmod 644 {site.folder}/etc/collector.conf"):
        assert command in findings
        subprocess.run(command, shell=True, check=True)
    site.doctor(code=0)


@pytest.mark.parametrize("name, text, finding", [
    ("collector.conf", "spool = /tmp\n", "go to /tmp, which ingest does not read"),
    ("collector.conf", "disabled = yes\n", "collector.conf:2: 'disabled' is not a key"),
    ("collector.conf", "x\ncpu_unit = socket\n", "collector.conf:3: cpu_unit: 'socket'"),
    ("collector.conf", "disable = now\n", "switched off for everybody"),
    ("rollout.conf", "precent = 5\n", "rollout.conf:1: 'precent' is not a key"),
    ("site.conf", "[site]\ndb = missing.db\n", "there is no database at"),
    ("site.conf", "[ingest]\nspool = /missing\n", "/missing is not a folder"),
    ("site.conf", "[jobs]\nsacct = false\n", "FAULT scheduler false exited with 1"),
], ids=range(8))
def test_a_fault_is_named_with_its_remedy(site, name, text, finding):
    site.add(name, text)
    assert "To fix:" in site.doctor().split(finding)[1]


@pytest.mark.parametrize("text, encoding", [
    ('Spool: "{}" ; shared\n', "utf-8"),
    ("spool={}\t# shared\r\n", "utf-8-sig"),
    ("# ours\rspool = /old\rspool = {}\r", "utf-8"),
    ("Settings\r\n[collector]\r\nspool = {}", "utf-16"),
], ids=["loose", "windows", "cr", "utf-16"])
def test_the_doctor_the_prolog_and_the_collector_find_the_same_spool(site, text, encoding):
    spool = site.folder / "a#b;c=d e"
    spool.mkdir()
    path = site.folder / "etc/collector.conf"
    path.write_bytes(text.format(spool).encode(encoding))
    site.add("rollout.conf", "notes = yes\n")
    assert f"records go to {spool}, which" in site.doctor()
    job = {"AP_SITE_FILE": str(path), "SLURM_JOB_ID": "1", "SLURM_CLUSTER_NAME": "mini",
           "AP_DISABLE": "1", "PATH": os.defpath}
    subprocess.run(BUILD / "libexec/mpicensus/task-prolog", env=job, check=True)
    launch(MPIS[0], BUILD / f"libexec/mpicensus/probe-{MPIS[0]}", cwd=site.folder,
           env={"AP_SITE_FILE": path, "LD_PRELOAD": COLLECTOR})
    assert len(list(spool.glob("*.mpicensus"))) == 2


def test_slurmrestd_is_asked_once_and_nothing_is_stored(site):
    site.add("token", TOKEN)
    with Server() as server:
        site.add("site.conf", f"[jobs]\nurl = {server.url}\ntoken_file = token\n")
        assert "slurmrestd v0.0.38 answers" in site.doctor(code=0)
        server.mishaps = [lambda handler: handler.reply(503, "")]
        assert f"FAULT scheduler {server.url}: HTTP 503" in site.doctor()
    assert [end - start for start, end in server.periods()] == [60, 60]
    stored = tool("sql", "--config", site.config, "--format", "csv", "SELECT count(*) FROM jobs")
    assert stored.stdout.split()[1] == "0"


def test_a_mail_server_that_is_down_is_a_fault(site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        site.add("site.conf", f"[mail]\nserver = smtp://127.0.0.1:{unused.getsockname()[1]}\n"
                              "from = staff@example.org\ndomain = example.org\n")
        assert "FAULT mail" in site.doctor()


def test_a_run_that_fails_or_goes_unrecorded_is_a_fault(site):
    assert "did not start two ranks" in site.doctor("--launcher", "false", "--mpi", "mpich")
    site.add("collector.conf", "disable = yes\n")
    findings = site.doctor("--mpi", "mpich")
    assert "switched off for everybody" in findings and "no complete run" in findings


def test_a_missing_back_end_is_a_fault(site, tmp_path):
    for folder in "bin", "lib", "libexec":
        shutil.copytree(BUILD / folder, tmp_path / folder)
    (tmp_path / "lib/mpicensus/mpich.so").unlink()
    done = subprocess.run([tmp_path / "bin/mpicensus", "doctor", "--config", site.config, "--mpi",
                           "mpich"], capture_output=True, text=True)
    assert done.returncode == 1 and "make MPICC_mpich=" in done.stdout


def test_a_backup_on_the_disk_of_the_archive_gets_a_warning(site):
    assert "same disk as the archive" in site.doctor(code=None)
    site.add("site.conf", "[periodic]\nbackups = /dev/shm/not/there/yet\n")
    assert "is on another file system" in site.doctor(code=None)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change accounts")
def test_init_with_another_account_leaves_a_working_site(site):
    def as_account(*arguments):
        return subprocess.run([program, *arguments, "--config", site.config], user=account.pw_uid,
                              group=account.pw_gid, extra_groups=[], text=True, check=True,
                              stdout=subprocess.PIPE).stdout

    def leave_record():
        (path,) = write(site.spool, record(started=time.time() - 60))
        os.chown(path, 4321, -1)

    account, program = pwd.getpwnam("nobody"), shutil.copy(TOOL, site.folder)
    site.init("--shards")
    leave_record()
    tool("ingest", "--once", "--config", site.config)
    leave_record()
    secret = site.folder / "secret"
    secret.touch()
    (site.spool / "link").symlink_to(secret)
    os.link(secret, site.spool / "hard")
    for options in ("--account", "nobody"), ():
        tool("init", "--config", site.config, *options)
        assert "FAULT spool" not in site.doctor(code=None)
    assert "loaded 1 run" in as_account("ingest", "--once") and "2 runs" in as_account("rebuild")
    assert as_account("sql", "--format", "csv", "SELECT DISTINCT user FROM runs") == "user\n4321\n"
    assert len(list(site.folder.glob("data-logs/4321/*"))) == 2
    assert (secret.stat().st_uid, secret.stat().st_gid) == (0, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change accounts")
def test_init_changes_no_owner_if_it_cannot_safely_change_all(site):
    def refusal(account):
        return tool("init", "--config", site.config, "--account", account, code=1).stderr

    site.init()
    data, db, secret = site.folder / "data", site.folder / "data/census.db", site.folder / "secret"
    data.chmod(0o750)
    assert f"{data} is not as init made it" in refusal("nobody") and db.stat().st_uid == 0
    data.chmod(0o2750)
    tool("init", "--config", site.config, "--account", "nobody")
    secret.touch()
    db.unlink()
    db.symlink_to(secret)
    os.lchown(db, data.stat().st_uid, -1)
    assert "another account's link" in refusal("nobody") and secret.stat().st_uid == 0
