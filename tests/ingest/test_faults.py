"""Whatever fails, and whenever ingest dies, the next one gives what a clean load gives."""
import itertools
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from support.census import Census
from support.ingesting import content, fault, files_in, reasons, started, wait_for
from support.paths import BUILD
from support.records import RUNNING, note, parts, record, write


def copy_of(census, folder):
    shutil.rmtree(folder, ignore_errors=True)
    copy = Census(folder)
    shutil.copytree(census.folder, folder, dirs_exist_ok=True)
    return copy


def finish(census):
    census.ingest("--trust-user", env=fault())
    assert all(path.suffix == ".refused" for path in files_in(census.spool))
    return content(census)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A census with a partial run, and a spool with its last part and one of everything else."""
    census = Census(tmp_path_factory.mktemp("prepared"))
    first, last = parts(2)
    write(census.spool, first)
    census.ingest("--trust-user")
    write(census.spool, last, record(), parts(2)[0], note(4))
    (census.spool / "bad.mpicensus").write_text("{")
    return census


@pytest.mark.parametrize("kind", ["kill", "fail", "full"])
def test_a_fault_at_any_write(prepared, tmp_path, kind):
    expected = finish(copy_of(prepared, tmp_path / "clean"))
    codes = set()
    for at in itertools.count(1):
        census = copy_of(prepared, tmp_path / "faulty")
        done = census.ingest("--trust-user", env=fault(kind, at), code=None)
        if "fault\n" not in done.stderr:
            break
        codes.add(done.returncode)
        assert done.returncode != 1 or "mpicensus: " in done.stderr
        assert finish(census) == expected, f"after a fault at call {at}"
        assert len(files_in(census.spool)) + len(list(census.folder.glob("*/*/bad.mpicensus"))) == 1
        census.run("rebuild", env=fault())
        assert content(census) == expected, f"rebuilt after a fault at call {at}"
    assert at > 20 and codes == ({-signal.SIGKILL} if kind == "kill" else {0, 1})


def test_a_kill_while_the_database_is_made(tmp_path):
    for at in itertools.count(1):
        census = Census(tmp_path / str(at))
        write(census.spool, record())
        if census.ingest("--trust-user", env=fault("kill", at), code=None).returncode == 0:
            break
        assert len(finish(census)["runs"]) == 1
    assert at > 10


def test_kills_at_random_moments(tmp_path):
    clean = Census(tmp_path / "clean")
    subprocess.run([BUILD / "bin/census-synth", "--runs", "400", "--seed", "1", "--spool",
                    clean.spool, "--jobs", tmp_path / "jobs.txt"], check=True, capture_output=True)
    waiting = copy_of(clean, tmp_path / "waiting").spool
    before = time.monotonic()
    expected = finish(clean)
    seconds = time.monotonic() - before

    chance = random.Random(1)
    census = Census(tmp_path / "killed")
    files = files_in(waiting)
    for round_number in range(10):
        for path in files[round_number::10]:
            path.rename(census.spool / path.name)
        with started("ingest", "--once", "--settle", 0, "--trust-user", "--spool", census.spool,
                     "--db", census.db, env=fault()):
            time.sleep(chance.uniform(0, seconds / 4))
    assert finish(census) == expected
    census.run("rebuild")
    assert content(census) == expected


def test_a_final_record_that_replaces_its_snapshot_at_any_moment_is_not_lost(tmp_path):
    empty = Census(tmp_path / "empty")
    empty.ingest()
    snapshot = record(state=RUNNING, seconds=1)
    final = record(id=snapshot["id"], sequence=2)
    for at in itertools.count(1):
        census = copy_of(empty, tmp_path / "census")
        write(census.spool, snapshot)
        with started("ingest", "--once", "--settle", 0, "--spool", census.spool, "--db", census.db,
                     env=fault("stop", at), stderr=subprocess.DEVNULL) as process:
            state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state.si_code != os.CLD_STOPPED:
                break
            write(census.spool, final)
            process.send_signal(signal.SIGCONT)
            assert process.wait() == 0
        census.ingest(env=fault())
        assert census.row("SELECT status, seconds FROM runs") == ("complete", 10)
        assert reasons(census) == {}
    assert at > 10


def test_a_signal_ends_a_single_pass_without_loss(census):
    write(census.spool, *(record() for _ in range(20)))
    census.run("ingest", "--once", "--spool", census.folder)
    with started("ingest", "--once", "--spool", census.spool, "--db", census.db,
                 env=fault("stop", 10), stderr=subprocess.PIPE) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: process.poll() is not None)
        assert process.returncode == 1 and b"stopped by a signal" in process.stderr.read()
    assert 0 < census.value("SELECT count(*) FROM runs") == 20 - len(files_in(census.spool)) < 20
