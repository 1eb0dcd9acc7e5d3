"""Ingest as a service."""
import os
import pty
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing

from support.census import tool
from support.ingesting import daemon, fault, files_in, started, wait_for
from support.records import parts, record, write


def wait_for_runs(census, count):
    wait_for(lambda: census.value("SELECT count(*) FROM runs") == count)


def test_it_loads_what_comes_and_stops_cleanly(census):
    with daemon(census, "--settle", 0.3) as running:
        write(census.spool, record())
        wait_for_runs(census, 1)
        write(census.spool, parts(2)[0])
        wait_for_runs(census, 2)
        running.stop()
    assert list(census.spool.iterdir()) == []


def test_a_second_instance_is_refused(census):
    with daemon(census):
        assert "already running" in census.ingest(code=1).stderr
        write(census.spool, record())
        wait_for_runs(census, 1)
        assert "already running" in census.run("rebuild", code=1).stderr
        other = tool("ingest", "--once", "--spool", census.spool,
                     "--db", census.folder / "other.db", code=1)
        assert "already running on the spool" in other.stderr
    census.ingest()


def test_sighup_reloads_and_a_faulty_configuration_keeps_the_old(census, tmp_path):
    config, second_spool = tmp_path / "mpicensus.ini", tmp_path / "second"
    second_spool.mkdir()
    config.write_text(f"[ingest]\nspool = {census.spool}\n")
    first, last = parts(2, cluster="alpha")
    with daemon(census, "--config", config, spool=False) as running:
        write(census.spool, first)
        wait_for(lambda: not list(census.spool.glob("*.mpicensus")))
        config.write_text(f"[ingest]\nspool = {census.spool}\nspool = {second_spool}\n")
        running.process.send_signal(signal.SIGHUP)
        write(second_spool, last)
        wait_for_runs(census, 1)
        assert census.value("SELECT status FROM runs") == "complete"

        config.write_text("[ingest]\nspoool = x\n")
        running.process.send_signal(signal.SIGHUP)
        running.wait_to_say("the old configuration stays")
        write(second_spool, record())
        wait_for_runs(census, 2)


def test_an_edited_pattern_relabels_history_at_once(census, tmp_path):
    patterns, config = tmp_path / "patterns.csv", tmp_path / "mpicensus.ini"
    patterns.write_text("pattern,app,field\nother,Other,Physics\n")
    config.write_text(f"[apps]\npatterns = {patterns}\n")
    write(census.spool, record())
    with daemon(census, "--config", config):
        wait_for_runs(census, 1)
        patterns.write_text("pattern,app,field\nsolver,The Solver,Physics\n")
        wait_for(lambda: census.row("SELECT app, field FROM runs") == ("The Solver", "Physics"))


def test_it_waits_for_a_locked_database_and_still_stops(census):
    with daemon(census) as running, closing(sqlite3.connect(census.db)) as holder:
        for runs in 0, 1:
            holder.execute("BEGIN IMMEDIATE")
            write(census.spool, record())
            wait_for(lambda: not list(census.spool.glob("*.mpicensus")))
            time.sleep(0.2)
            assert len(files_in(census.spool)) == 1
            assert census.value("SELECT count(*) FROM runs") == runs
            if runs == 0:
                holder.rollback()
                wait_for(lambda: files_in(census.spool) == [])
        running.stop()
    census.ingest()
    assert census.value("SELECT count(*) FROM runs") == 2


def test_a_long_query_and_the_daemon_do_not_wait_for_each_other(census):
    with daemon(census), closing(sqlite3.connect(census.db)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM runs").fetchone() == (0,)
        write(census.spool, record())
        wait_for_runs(census, 1)
        assert census.run("sql", "--format", "csv", "SELECT ranks FROM runs").stdout.split() == \
            ["ranks", "2"]
        assert reader.execute("SELECT count(*) FROM runs").fetchone() == (0,)


def test_it_outlives_a_disk_that_takes_no_more(census):
    with daemon(census) as running:
        limit = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (2000, limit[1]))
        write(census.spool, record())
        running.wait_to_say("keeps trying")
        assert len(files_in(census.spool)) == 1
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, limit)
        running.wait_to_say("working again")
        wait_for(lambda: files_in(census.spool) == [])
        assert census.value("SELECT count(*) FROM runs") == 1


def test_it_outlives_a_spool_that_goes_away(census):
    with daemon(census) as running:
        gone = census.spool.rename(census.folder / "gone")
        running.wait_to_say("cannot read the spool")
        shutil.rmtree(gone)
        census.spool.mkdir()
        write(census.spool, record())
        wait_for_runs(census, 1)


def test_a_backlog_shows_progress_on_a_terminal(census):
    census.ingest()
    write(census.spool, *(record() for _ in range(30)))
    screen, terminal = pty.openpty()
    with started("ingest", "--once", "--spool", census.spool, "--db", census.db,
                 env=fault("stop", 15), stderr=terminal) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        time.sleep(0.6)  # progress shows only for work that takes long
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Loading records" in shown and b"of 30" in shown
