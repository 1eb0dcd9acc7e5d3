"""For the tests of ingest: a daemon to run, faults to plant, and a census to compare."""
import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

from support.paths import BUILD, TOOL

PATIENCE_SECONDS = 60


def fault(kind="none", at=0):
    """The variables that plant a fault of tests/ingest/faults.c. Without one, syncs are skipped."""
    return {"LD_PRELOAD": str(BUILD / "tests/faults.so"), "FAULT": kind, "FAULT_AT": str(at)}


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.005)


@contextmanager
def started(*arguments, env=None, **options):
    """Runs mpicensus beside the test."""
    with subprocess.Popen([str(word) for word in (TOOL, *arguments)],
                          env=os.environ | {"MPICENSUS_CONFIG": os.devnull} | (env or {}),
                          **{"stdout": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.kill()


class Daemon:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def wait_to_say(self, words):
        wait_for(lambda: words in self.log.read_text() or self.process.poll() is not None)
        assert words in self.log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE_SECONDS) == 0


@contextmanager
def daemon(census, *arguments, spool=True):
    """A daemon on this census that has finished starting."""
    log = census.folder / "daemon.log"
    where = ("--spool", census.spool) if spool else ()
    with log.open("w") as errors, started("ingest", "--db", census.db, *where, "--poll", 0.02,
                                          *arguments, stderr=errors) as process:
        running = Daemon(process, log)
        running.wait_to_say("loading records")
        yield running


def content(census, ids=True):
    """All that the views say. Without `ids`, runs are told apart only by their figures."""
    detail = defaultdict(list)
    for view in "calls", "sizes", "counters":
        for run_id, *row in census.rows(f"SELECT * FROM {view}"):
            detail[run_id].append(repr(row))
    runs = [repr((run_id if ids else None, figures, sorted(detail[run_id])))
            for run_id, *figures in census.rows("SELECT * FROM runs")]
    return {"runs": sorted(runs), "jobs": sorted(map(repr, census.rows("SELECT * FROM jobs"))),
            "notes": census.rows("SELECT job_id, written, reason FROM job_note ORDER BY 1, 2")}


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if not path.is_dir())


def reasons(census):
    """The quarantine, as {file name: (kind, first line of its reason)}."""
    quarantine = census.folder / "census.db.quarantine"
    return {path.stem: (path.parent.name, path.read_text().splitlines()[0])
            for path in quarantine.glob("*/*.reason")}


def import_jobs(census, *jobs):
    """Each job is (id, user, started, seconds, cores), in project1 on the cluster alpha."""
    lines = ["JobIDRaw|Cluster|User|Account|Partition|Submit|Start|End|State|NNodes|NCPUS"]
    lines += [f"{job}|alpha|{user}|project1|main|{start}|{start}|{start + seconds}|COMPLETED|1|"
              f"{cores}" for job, user, start, seconds, cores in jobs]
    path = census.folder / "jobs.txt"
    path.write_text("\n".join(lines) + "\n")
    census.run("jobs", "import", path)
