"""The deployment guide, followed on a real Slurm: two users' jobs, from submission to mail."""
import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.deployment import DATA, SPOOL, Deployment, append
from support.mail import MailServer, body, make_certificate
from support.mpi import MPIS, OPEN_MPI, build
from support.paths import BUILD, ROOT
from support.slurm import wait_until

CONFIG = "/etc/mpicensus/mpicensus.conf"
MPICH, OPENMPI = "/usr/local/bin/app-mpich", "/usr/local/bin/app-openmpi"
SRUN = f"srun --mpi=pmi2 {MPICH}"
# The private Slurm has more CPUs than the machine.
RANKS_ENV = OPEN_MPI | {"OMPI_MCA_hwloc_base_binding_policy": "none"}

# kind: user, script, sbatch options
JOBS = {
    "srun mpich": ("user1", f"srun --mpi=pmi2 --export=NONE {MPICH}"),
    "srun openmpi": ("user2", f"srun --mpi=pmix {OPENMPI}"),
    "mpiexec mpich": ("user2", f"mpiexec.mpich {MPICH}", "-N2"),
    "mpiexec openmpi": ("user1", f"mpiexec.openmpi -n 2 {OPENMPI}", "-N1"),
    "array": ("user2", SRUN, "--array=0-1"),
    "two runs": ("user1", f"{SRUN} 200; {SRUN} 200"),
    "opt-out": ("user2", f"{SRUN}; sleep 1", "--export=ALL,AP_DISABLE=1"),
    "no MPI": ("user1", "srun sleep 1"),
}


@pytest.fixture(scope="module")
def mail(tmp_path_factory):
    certificate = make_certificate(tmp_path_factory.mktemp("mail"))
    public = subprocess.run(["openssl", "x509", "-in", certificate], capture_output=True, text=True)
    append("/etc/ssl/certs/ca-certificates.crt", public.stdout)
    with MailServer(certificate) as server:
        yield server


@pytest.fixture(scope="module")
def site(slurm, mail):
    subprocess.run(["make", "deb", f"BUILD={os.path.relpath(BUILD, ROOT)}"], cwd=ROOT, check=True)
    for mpi in MPIS:
        shutil.copy(build(mpi, "tests/site/lopsided.c"), f"/usr/local/bin/app-{mpi}")
    slurm.add_user("user1", "physics")
    slurm.add_user("user2", "climate")
    original = slurm.conf.read_text()
    site = Deployment(slurm, mail.url)
    site.follow("1.")
    site.follow("2.")
    # Quicker than a real site would want, and small enough for jobs of seconds.
    append(CONFIG, "[ingest]\npoll = 0.2\nsettle = 4\n[jobs]\nbackfill = 2h\n"
                   "[mail]\nmin_core_hours = 0\n[advice]\nmin_seconds = 1.5\n")
    daemon = int(Path("/run/mpicensus-ingest.pid").read_text())
    os.kill(daemon, signal.SIGHUP)
    append("/etc/mpicensus/rollout.conf", "notes = yes\n")
    site.outputs = {step: site.follow(step) for step in ("3.", "4.", "5.", "6.")}
    slurm.configure()
    yield site
    os.kill(daemon, signal.SIGTERM)
    slurm.conf.write_text(original)
    slurm.configure()


def submit(slurm, user, script, *options):
    return slurm.submit(script, "-n2", *options, user=user, env=RANKS_ENV)


@pytest.fixture(scope="module")
def jobs(site):
    """The ids by kind, once they have ended, and their runs and job records are loaded."""
    slurm, ids = site.slurm, {}
    for kind, (user, script, *options) in JOBS.items():
        ids[kind] = submit(slurm, user, script, *options)
        if kind == "two runs":  # whose times matter
            slurm.wait_finished(ids[kind])
    stuck = f"AP_SNAPSHOT=0.5 {SRUN} 60000"
    ids["cancelled"] = submit(slurm, "user2", stuck, "-N1")
    ids["requeued"] = submit(slurm, "user1", f"{SRUN}; [[ $SLURM_RESTART_COUNT ]] || sleep 600",
                             "--requeue")

    def runs_of(kind):
        return site.rows(f"SELECT 1 FROM runs WHERE job_id = '{ids[kind]}'")

    wait_until(lambda: runs_of("requeued"), "the first attempt's run")
    slurm.wait_running(ids["cancelled"])
    slurm.requeue(ids["requeued"])
    slurm.run("scancel", ids["cancelled"])
    slurm.wait_finished(*ids.values())
    wait_until(lambda: runs_of("cancelled") and len(runs_of("requeued")) == 2, "the last runs")
    done = site.cron("sync")
    assert (done.stdout, done.stderr) == ("", "")
    return ids


def test_the_daemon_is_unprivileged_and_doctor_is_content(site):
    daemon = Path("/proc", Path("/run/mpicensus-ingest.pid").read_text().strip())
    assert pwd.getpwuid(daemon.stat().st_uid).pw_name == "mpicensus"
    findings = site.outputs["5."]
    assert findings.count("a run of two ranks reached the database") == 2
    assert "0 faults" in findings and "slurmrestd" in findings and "nothing was sent" in findings


def test_systemd_accepts_the_units(site):
    units = [str(path) for path in Path("/usr/lib/systemd/system").glob("mpicensus-*")]
    done = site.slurm.run("systemd-analyze", "verify", "--man=no", *units)
    assert len(units) == 11 and "mpicensus" not in done.stdout + done.stderr


@pytest.mark.parametrize("kind, wanted", [
    ("srun mpich", [("user1", "physics", "app-mpich", "2", "complete", "20")]),
    ("srun openmpi", [("user2", "climate", "app-openmpi", "2", "complete", "20")]),
    ("mpiexec mpich", [("user2", "climate", "app-mpich", "2", "complete", "20")]),
    ("mpiexec openmpi", [("user1", "physics", "app-openmpi", "2", "complete", "20")]),
    ("array", [("user2", "climate", "app-mpich", "2", "complete", "20")]),
    ("two runs", [("user1", "physics", "app-mpich", "2", "complete", "20")] * 2),
    ("requeued", [("user1", "physics", "app-mpich", "2", "complete", "20")] * 2),
    ("opt-out", []),
    ("no MPI", []),
])
def test_each_job_has_its_runs(site, jobs, kind, wanted):
    assert site.rows(f"""SELECT user, project, app, ranks_recorded, status, calls
                         FROM runs JOIN calls USING (run_id)
                         WHERE job_id = '{jobs[kind]}' AND function = 'MPI_Allreduce'""") == wanted


def test_the_cancelled_run_is_partial(site, jobs):
    assert site.rows(f"""SELECT status, ranks_recorded, state FROM runs JOIN jobs USING (job_id)
                         WHERE job_id = '{jobs["cancelled"]}'""") == [("partial", "2", "CANCELLED")]


def test_no_job_counts_for_more_than_it_had(site, jobs):
    assert site.rows("""SELECT count(*), sum(used > had + 1e-9) FROM (
        SELECT sum(core_hours) AS used,
               (SELECT sum(core_hours) FROM jobs WHERE job_id = runs.job_id) AS had
        FROM runs WHERE job_id IS NOT NULL GROUP BY job_id)""") == [("9", "0")]


def test_coverage_is_what_was_submitted(site, jobs):
    ours = ("--user", "user1", "--user", "user2")
    counts = {row["population"]: row for row in site.table("query", "coverage", *ours)}
    # Ten submissions; the array has two tasks, and the requeued job two attempts.
    assert [counts[name]["jobs"] for name in ("all", "profiled", "missing")] == ["12", "10", "2"]
    assert (counts["all"]["runs"], counts["all"]["partial_runs"]) == ("11", "1")
    reasons = site.table("query", "coverage", "--by", "reason", *ours)
    assert [row["missing_jobs"] for row in reasons if "opted" in row["reason"]] == ["1"]


def test_users_see_their_own_runs_and_nothing_else(site, jobs):
    assert "app-openmpi" in site.census("show", jobs["mpiexec openmpi"], user="user1").stdout
    assert not site.census("show", jobs["mpiexec openmpi"], user="user2", code=1).stdout
    assert "Permission denied" in site.census("query", "overview", user="user1", code=1).stderr
    site.slurm.run("ls", SPOOL, user="user1", code=2)
    logs = [path for path in Path(f"{DATA}-logs").rglob("*") if path.is_file()]
    readers = [[user for user in ("user1", "user2")
                if site.slurm.run("test", "-r", log, user=user, code=None).returncode == 0]
               for log in logs]
    assert ["user1"] in readers and ["user2"] in readers and ["user1", "user2"] not in readers


def test_users_list_their_runs_and_name_an_arrays_tasks(site, jobs):
    array = jobs["array"]
    listing = site.census("show", user="user2").stdout
    names = [line.split()[0] for line in listing.splitlines() if " app-" in line]
    assert sorted(names) == sorted([f"{array}_0", f"{array}_1", jobs["srun openmpi"],
                                    jobs["mpiexec mpich"], jobs["cancelled"]])
    assert site.census("show", "last", user="user2").stdout \
        == site.census("show", names[-1], user="user2").stdout
    (raw,), = site.rows(f"SELECT job_id FROM jobs WHERE task = '{array}_0'")
    for user in "user2", "mpicensus":
        assert f"job {array}_0 ({raw})," in site.census("show", f"{array}_0", user=user).stdout
        assert "There are 2 runs" in site.census("show", array, user=user).stdout
    site.census("show", f"{array}_0", user="user1", code=1)


def test_staff_can_read_the_database(site, jobs):
    site.slurm.run("useradd", "--groups", "mpicensus", "staff1")
    assert "app-mpich" in site.census("query", "apps", user="staff1").stdout


def test_the_report_holds_the_runs(site, jobs):
    site.census("report", "--year", time.strftime("%Y"), "--out", DATA / "now")
    page = (DATA / "now/index.html").read_text()
    assert "app-mpich" in page and "app-openmpi" in page and "ynthetic" not in page


def test_the_other_recurring_tasks_work_in_silence(site, jobs):
    for task in "backup", "prune", "monthly-report", "yearly-report":
        done = site.cron(task)
        assert (done.stdout, done.stderr) == ("", "")
    assert len(list(DATA.glob("census.db.reports/*/index.html"))) == 2
    (backup,) = DATA.glob("census.db.backups/*.db")
    count = ("sql", "SELECT count(*) FROM runs")
    assert site.table(*count, "--db", backup) == site.table(*count)


def test_the_user_with_the_lopsided_job_gets_one_mail(site, jobs, mail):
    site.cron("feedback")
    messages = mail.take()
    # The cancelled run gets advice if its last snapshot is late enough to be judged.
    if "user2@example.org" in messages:
        assert f"job {jobs['cancelled']}:" in " ".join(body(messages["user2@example.org"]).split())
    assert set(messages) - {"user2@example.org"} == {"user1@example.org", "support@example.org"}
    text = body(messages["user1@example.org"])
    assert jobs["two runs"] in text and "AP_DISABLE=1" in text and "user2" not in text
    site.cron("feedback")
    assert "user1@example.org" not in mail.take()


def test_a_task_skips_while_it_runs_and_a_failure_is_seen(site, jobs):
    with open(DATA / "census.db.tasks/sync.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "still running" in site.cron("sync").stderr
    token = Path("/etc/mpicensus/slurm.token")
    good = token.read_text()
    token.write_text("SLURM_JWT=expired\n")
    assert "sync failed" in site.cron("sync", code=1).stderr
    token.write_text(good)
    doctor = ("doctor", "--launcher", "none")
    assert "the last sync failed" in site.census(*doctor, code=1).stdout
    site.cron("sync")
    site.census(*doctor)


SHELLS = {
    "profile": (None, ". /usr/share/mpicensus/profile.sh", None),
    "lmod": ("lmod", ". /usr/share/lmod/lmod/init/bash", "module"),
    "environment-modules": ("environment-modules", ". /usr/share/modules/init/bash", "module"),
}


@pytest.mark.parametrize("way", SHELLS)
def test_login_shells_get_the_library_once(site, way):
    package, start, module = SHELLS[way]
    if package:
        (archive,) = (BUILD / "packages").glob(f"{package}_*.deb")
        site.slurm.run("dpkg", "-i", "--force-conflicts", "--force-overwrite", archive)
        start += "; module use /usr/share/mpicensus/modulefiles; module load mpicensus"
    append("/etc/mpicensus/rollout.conf", "users = user1\n")
    library = "/usr/lib/libmpicensus.so"

    def preload(*after, user="user1", **env):
        script = "; ".join([start, *after, 'echo "$LD_PRELOAD"'])
        return site.slurm.run("bash", "-c", script, user=user, env=env).stdout.strip()

    assert preload() == library
    assert preload("printenv AP_SITE_PRELOAD").split() == [library, library]
    assert preload("printenv ASAN_OPTIONS", ASAN_OPTIONS="a=1:b=2").split() == [
        "verify_asan_link_order=0:a=1:b=2", library]
    assert preload(user="user2") == ""
    assert preload(start, LD_PRELOAD="libm.so.6") == f"libm.so.6:{library}"
    assert preload(LD_PRELOAD=f"libm.so.6 {library}") == f"libm.so.6 {library}"
    if module:
        assert preload("module unload mpicensus", LD_PRELOAD="libm.so.6") == "libm.so.6"
        assert preload("module unload mpicensus; echo $ASAN_OPTIONS", ASAN_OPTIONS="a=1") == "a=1"
    os.rename(library, f"{library}.away")
    try:
        assert preload() == ""
    finally:
        os.rename(f"{library}.away", library)


def test_a_spool_on_the_node_is_forwarded(site, jobs):
    site.follow("A spool on each node")
    site.slurm.configure()
    job = submit(site.slurm, "user2", SRUN, "-N1")
    assert wait_until(lambda: site.rows(f"SELECT user, status FROM runs WHERE job_id = '{job}'"),
                      "the forwarded run") == [("user2", "complete")]
    assert not list(Path("/var/spool/mpicensus-node").rglob("*.mpicensus"))
    assert (Path("/var/spool/mpicensus-node/.forwarding").stat().st_mtime
            > Path("/etc/tmpfiles.d/mpicensus.conf").stat().st_mtime + 0.1)
