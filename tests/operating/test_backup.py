import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.census import Census
from support.ingesting import content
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


def test_a_backup_is_one_file_without_the_room_that_pruning_freed(site):
    with closing(sqlite3.connect(site.db)) as writer:
        writer.executescript("CREATE TABLE big AS SELECT zeroblob(4000000); DROP TABLE big")
    copy = site.folder / "copy"
    site.run("backup", copy)
    assert copy.stat().st_size < 1000000 < site.db.stat().st_size
    with closing(sqlite3.connect(copy)) as reader:
        assert reader.execute("PRAGMA journal_mode").fetchall() == [("delete",)]
        assert reader.execute("SELECT count(*) FROM runs").fetchall() == [(2,)]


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


def back_up_all(site, code=0):
    return site.run("backup", site.folder / "copy.db",
                    "--archive-out", site.folder / "copy.archive", code=code)


def test_the_archive_s_copy_takes_only_what_changed_and_rebuilds_the_census(site, tmp_path):
    import_jobs(site, job(1), job(2))
    assert "2 changed files, 0 unchanged" in back_up_all(site).stdout
    write(site.spool, record())
    site.ingest()
    assert "1 changed file, 1 unchanged" in back_up_all(site).stdout
    site.run("forget", "--job", 2, "--yes")
    assert "1 changed file, 1 unchanged" in back_up_all(site).stdout
    restored = Census(tmp_path / "restored")
    restored.run("rebuild", "--archive", site.folder / "copy.archive")
    assert content(restored) == content(site)


@pytest.mark.parametrize("spoil, cause", [
    (lambda data: data[:50] + b"XXXX" + data[54:], "is damaged"), (lambda data: b"", "is shorter")])
def test_a_spoilt_archive_replaces_no_good_copy(site, spoil, cause):
    back_up_all(site)
    segment = site.folder / "census.db.archive/runs-000001.zst"
    good = segment.read_bytes()
    segment.write_bytes(spoil(good))
    assert cause in back_up_all(site, code=1).stderr
    assert (site.folder / "copy.archive" / segment.name).read_bytes() == good


def test_a_removal_excuses_no_other_loss(site):
    import_jobs(site, job(1), job(2))
    back_up_all(site)
    site.run("forget", "--job", 2, "--yes")
    path, copy = (site.folder / f"{name}.archive/runs-000001.zst" for name in ("census.db", "copy"))
    whole = copy.read_bytes()
    path.write_bytes(whole[:100])
    assert "is shorter" in back_up_all(site, code=1).stderr
    path.unlink()
    assert "lacks files" in back_up_all(site, code=1).stderr and copy.read_bytes() == whole
