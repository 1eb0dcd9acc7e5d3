"""The archive, and making the database again from it."""
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.ingesting import content, files_in, import_jobs
from support.records import STARTED, note, parts, record, write


@pytest.fixture
def site(census):
    """Three loads: a job, runs with a note, and a late part."""
    import_jobs(census, (7, "user1", STARTED, 10, 2), (8, "user2", STARTED, 10, 2))
    first, late = parts(2, job=7)
    for records in [record(), first, note(8)], [late]:
        write(census.spool, *records)
        census.ingest("--trust-user")
    census.archive = census.folder / "census.db.archive"
    return census


def test_a_lost_database_comes_back_the_same(site):
    before = content(site)
    site.db.unlink()
    assert "2 runs and 2 jobs" in site.run("rebuild").stdout
    assert content(site) == before
    assert not list(site.folder.glob("*rebuilding*"))


def test_a_rebuilt_database_still_knows_its_records(census):
    records = [record(), *parts(3)]
    write(census.spool, *records[:-1])
    census.ingest()
    census.run("rebuild")
    write(census.spool, *records)
    assert "3 were not new" in census.ingest().stdout
    assert census.rows("SELECT status FROM runs") == [("complete",)] * 2


def test_a_reader_goes_on_through_a_rebuild(site):
    with closing(sqlite3.connect(site.db)) as reader:
        reader.execute("UPDATE run SET ranks = 99")
        reader.commit()
        site.run("rebuild")
        assert reader.execute("SELECT max(ranks) FROM runs").fetchone() == (4,)


def test_a_restored_backup_catches_up_with_the_archive(site):
    with closing(sqlite3.connect(site.db)) as live, \
            closing(sqlite3.connect(site.folder / "backup")) as backup:
        live.backup(backup)
    write(site.spool, record())
    site.ingest("--trust-user")
    newest = content(site)
    for path in site.folder.glob("census.db-*"):
        path.unlink()
    shutil.copy(site.folder / "backup", site.db)
    assert "that the database lacked: 1" in site.ingest().stderr
    assert content(site) == newest


def test_ingest_fills_a_new_database_from_the_archive_beside_it(site):
    before = content(site)
    site.db.unlink()
    site.ingest()
    assert content(site) == before


def test_a_pruned_run_keeps_its_totals_and_a_rebuild_has_its_late_part(census):
    first, late = parts(2)
    write(census.spool, first)
    census.ingest()
    census.run("prune", "--older-than", "1d")
    pruned = content(census)
    for _ in range(2):
        write(census.spool, late)
        census.ingest()
        assert (content(census), files_in(census.spool)) == (pruned, [])
    census.run("rebuild")
    assert census.row("SELECT status, calls FROM runs JOIN calls USING (run_id)") == \
        ("complete", 400)


def test_without_an_archive_the_database_stays(site):
    before = content(site)
    assert "no archive" in site.run("rebuild", "--archive", site.spool, code=1).stderr
    assert content(site) == before


def test_a_file_that_is_no_census_is_not_replaced(site):
    site.db.write_text("somebody's thesis" * 100)
    assert "move it away first" in site.run("rebuild", code=1).stderr
    assert site.db.read_text() == "somebody's thesis" * 100


def test_damage_is_named_and_can_be_skipped(site):
    before = content(site)
    segment = site.archive / "runs-000001.zst"
    damaged = bytearray(segment.read_bytes())
    damaged[100] ^= 1
    segment.write_bytes(damaged)
    assert "runs-000001.zst is damaged at byte 0" in site.run("rebuild", code=1).stderr
    assert content(site) == before
    assert "skipped" in site.run("rebuild", "--skip-damage").stderr
    assert site.row("SELECT job_id, status FROM runs") == ("7", "complete")


def spoil(segment, offset):
    with segment.open("r+b") as file:
        file.seek(offset)
        file.write(b"XXXX")


def frames(segment):
    magic = re.escape(b"\x28\xb5\x2f\xfd")
    return [match.start() for match in re.finditer(magic, segment.read_bytes())]


def test_damage_costs_only_the_runs_of_its_frame_and_they_are_counted(census):
    """Each run fills over half of a frame, so that the damaged frame begins and ends inside one."""
    runs = [[part | {"padding": ["x" * 10_000] * 10} for part in parts(4, job=job)]
            for job in range(6)]
    write(census.spool, *(part for run in runs for part in run))
    census.ingest()
    before = content(census)["runs"]
    segment = census.folder / "census.db.archive/runs-000001.zst"
    spoil(segment, frames(segment)[1] + 50)
    done = census.run("rebuild", "--skip-damage")
    assert "from byte {} to {}; skipped".format(*frames(segment)[1:3]) in done.stderr
    assert "with 4 runs" in done.stdout and "Runs lost: 2, with 0.0444 core-hours" in done.stdout
    assert set(content(census)["runs"]) < set(before)
    census.db = census.folder / "census.db.before-rebuild-1"
    assert content(census)["runs"] == before


def test_a_run_that_falls_back_to_an_earlier_log_and_lost_jobs_are_counted(site):
    for name in "runs-000001.zst", "jobs-000001.zst":
        spoil(site.archive / name, frames(site.archive / name)[-1] + 50)
    said = site.run("rebuild", "--skip-damage").stdout
    assert "lost their latest records: 1." in said and "Jobs lost: 2." in said


@pytest.mark.parametrize("from_end", [24, 14, 4])
def test_a_damaged_last_commit_mark_loses_nothing(site, from_end):
    segment = site.archive / "runs-000001.zst"
    spoil(segment, segment.stat().st_size - from_end)
    write(site.spool, record())
    site.ingest()
    before = content(site)
    assert "lost" not in site.run("rebuild", "--skip-damage").stdout
    assert content(site) == before


def test_zstd_reads_the_logs_with_their_owners(site):
    text = subprocess.run(["zstd", "-dc", site.archive / "runs-000001.zst"], check=True,
                          capture_output=True).stdout
    *_, head, first, second = map(json.loads, text.splitlines())
    run_id = site.value("SELECT run_id FROM runs WHERE job_id = '7'")
    assert head == {"format": "mpicensus-log", "version": 1, "run_id": run_id, "user": "user1",
                    "records": 2}
    assert (first["host"], second["host"]) == ("node0", "node1")


def test_more_runs_need_no_more_files(site):
    before = files_in(site.archive)
    write(site.spool, *(record() for _ in range(50)))
    site.ingest()
    assert files_in(site.archive) == before
