import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.census import Census
from support.jobs import import_jobs, import_text, job
from support.records import record, write


@pytest.fixture
def site(census):
    write(census.spool, record(), record())
    census.ingest()
    return census


def test_a_backup_beside_a_writer_has_what_was_committed(site, tmp_path):
    copy = Census(tmp_path / "it's a copy")
    site.db.chmod(0o640)
    with closing(sqlite3.connect(site.db, isolation_level=None)) as writer:
        writer.execute("UPDATE run SET nodes = 7")  # in the log, and not yet in the file
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("UPDATE run SET nodes = 8")
        site.run("backup", "--out", copy.db)
    assert sorted(file.name for file in copy.folder.iterdir()) == ["census.db", "spool"]
    assert copy.db.stat().st_mode & 0o777 == 0o640
    assert copy.value("PRAGMA integrity_check") == "ok"
    assert copy.run("sql", "--format", "csv", "SELECT nodes FROM runs").stdout == "nodes\n7\n7\n"


def test_the_mail_history_is_copied_too(site):
    with closing(sqlite3.connect(f"{site.db}.mail")) as history:
        history.executescript("CREATE TABLE sent (user); INSERT INTO sent VALUES ('user1')")
    for _ in "a first copy", "over the first":
        site.run("backup", site.folder / "copy")
    with closing(sqlite3.connect(site.folder / "copy.mail")) as history:
        assert history.execute("SELECT * FROM sent").fetchall() == [("user1",)]


def test_a_restored_backup_catches_up_with_the_archive(site):
    site.run("backup", site.folder / "copy")
    write(site.spool, record())
    site.ingest()
    import_jobs(site, job(1))
    import_jobs(site, job(2))
    for suffix in "-wal", "-shm":
        (site.folder / f"census.db{suffix}").unlink(missing_ok=True)
    (site.folder / "copy").rename(site.db)
    site.ingest()
    archived = subprocess.run(["zstd", "-dc", *site.folder.glob("census.db.archive/jobs-*.zst")],
                              check=True, capture_output=True, text=True).stdout
    import_text(site, archived)
    assert site.row("SELECT count(*), (SELECT count(*) FROM jobs) FROM runs") == (3, 2)


def test_it_overwrites_nothing_else(site):
    (site.folder / "notes").write_text("keep")
    (site.folder / "link").symlink_to(site.db)
    before = sorted(site.folder.iterdir())
    for name, cause in [("notes", "no earlier backup"), ("link", "the database itself"),
                        ("spool", "not a file"), ("absent/copy", "No such file")]:
        assert cause in site.run("backup", site.folder / name, code=1).stderr
    site.run("backup", code=2)
    assert sorted(site.folder.iterdir()) == before and (site.folder / "notes").read_text() == "keep"
