"""Parts that come twice, late and out of order give what one clean load gives."""
import os
import random
import re
import time

import pytest

from support.census import Census
from support.ingesting import content, fault, files_in, reasons
from support.records import RUNNING, STARTED, note, parts, record, write

HOUR = 3600


def snapshot_of(final, seconds=1):
    """An earlier state of the same part."""
    early = record(ranks=final["ranks"]["rank"], world_size=final["world_size"], state=RUNNING,
                   started=final["ranks"]["started_us"][0] / 1e6, seconds=seconds)
    return final | {"sequence": 0, "ranks": early["ranks"], "functions": early["functions"]}


def deliver(census, *records, settle=0):
    write(census.spool, *records)
    return census.ingest("--trust-user", "--settle", settle, env=fault())


def test_loading_twice_changes_nothing(census):
    records = [record(), *parts(3), parts(2)[0], note(5)]
    deliver(census, *records)
    before = content(census)
    archive = census.folder / "census.db.archive/runs-000001.zst"
    logs = archive.read_bytes()
    assert "6 were not new" in deliver(census, *records).stdout
    assert (content(census), archive.read_bytes(), files_in(census.spool)) == (before, logs, [])


def test_a_complete_run_loads_at_once_and_another_when_it_has_settled(census):
    assert "2 wait" in deliver(census, *parts(2), *parts(3)[:2], settle=HOUR).stdout
    assert census.rows("SELECT status FROM runs") == [("complete",)]
    first, second = files_in(census.spool)
    os.utime(first, (time.time() - 2 * HOUR,) * 2)
    deliver(census, settle=HOUR)
    assert census.value("SELECT count(*) FROM runs") == 1
    os.utime(second, (time.time() - 2 * HOUR,) * 2)
    deliver(census, settle=HOUR)
    assert census.value("SELECT ranks_recorded FROM runs WHERE status = 'partial'") == 4


def test_a_time_in_the_future_does_not_keep_a_part_waiting(census):
    (path,) = write(census.spool, parts(2)[0])
    os.utime(path, (time.time() + HOUR,) * 2)
    deliver(census, settle=HOUR)
    time.sleep(0.1)
    deliver(census, settle=0.05)
    assert census.value("SELECT status FROM runs") == "partial"


def test_a_late_part_updates_its_run_in_place(census):
    first, second = parts(2)
    deliver(census, second)
    run_id = census.value("SELECT run_id FROM runs")
    assert re.fullmatch("r[0-9a-f]{15}", run_id)
    deliver(census, first, settle=HOUR)
    assert census.row("SELECT run_id, status, ranks_recorded FROM runs") == (run_id, "complete", 4)
    assert census.value("SELECT calls FROM calls") == 400


def test_a_final_record_replaces_its_snapshot_and_not_the_reverse(census):
    final = record(ranks=4)
    early = snapshot_of(final | {"ranks": record(ranks=1)["ranks"]})
    for part, status in (early, "partial"), (final, "complete"), (early, "complete"):
        deliver(census, part)
        assert census.value("SELECT status FROM runs") == status


def test_a_late_part_can_show_that_two_runs_are_one(census):
    early, long, late = (parts(3, launch="x", started=STARTED + start, seconds=seconds)[node]
                         for node, (start, seconds) in enumerate([(0, 1), (0, 2000), (1000, 1)]))
    deliver(census, early, late)
    assert census.value("SELECT count(*) FROM runs") == 2
    deliver(census, long)
    assert census.row("SELECT status, ranks_recorded FROM runs") == ("complete", 6)
    before = content(census)
    census.run("rebuild")
    assert content(census) == before


def test_a_late_part_can_show_that_a_run_was_joined_in_doubt(census):
    one, other = parts(2, launch="x"), parts(2, launch="x")
    deliver(census, one[0], other[1])
    deliver(census, one[1], settle=HOUR)
    deliver(census, other[0])
    assert census.rows("SELECT status, ambiguous FROM runs") == [("partial", 1)] * 4


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_delivery_equals_a_clean_load(tmp_path, seed):
    chance = random.Random(seed)
    finals = [record(), *parts(4), *parts(3)[1:], *parts(2, user="user2", job=3)]
    repeated = seed % 2  # the ids of runs that share a hint do depend on the order
    if repeated:
        finals += [*parts(2, launch="x"), *parts(2, launch="x"),
                   *parts(2, launch="x", started=STARTED + 11)]
    clean, messy = Census(tmp_path / "clean"), Census(tmp_path / "messy")
    deliver(clean, *finals)

    arrivals = finals + [snapshot_of(part) for part in finals] + chance.sample(finals, 5)
    chance.shuffle(arrivals)
    for number, part in enumerate(arrivals):
        (path,) = write(messy.spool, part)
        path.rename(path.with_name(f"{number}.mpicensus"))
        if chance.random() < 0.4:
            deliver(messy, settle=chance.choice([0, HOUR]))
    deliver(messy)
    assert content(messy, ids=not repeated) == content(clean, ids=not repeated)
    assert files_in(messy.spool) == []
    for query in "collectives", "message-sizes":
        assert messy.run("query", query).stdout == clean.run("query", query).stdout


def test_a_run_too_large_for_memory_and_for_one_batch_takes_a_late_part(census):
    *most, last = parts(60, padding="x" * 800_000)
    deliver(census, *most)
    deliver(census, last)
    assert census.row("SELECT status, nodes, calls FROM runs JOIN calls USING (run_id)") == \
        ("complete", 60, 12000)


def test_a_late_part_whose_runs_log_is_gone_is_kept_and_not_counted_twice(census):
    first, second = parts(2)
    deliver(census, first)
    (census.folder / "census.db.archive/runs-000001.zst").unlink()
    assert "lacks logs" in deliver(census, second, record()).stderr
    assert census.value("SELECT count(*) FROM runs") == 2
    assert [kind for kind, _ in reasons(census).values()] == ["log_missing"]


def test_a_note_goes_to_the_database_with_its_owner(census):
    deliver(census, note(5, cluster="alpha") | {"user": "user2", "novelty": 1},
            note(6, "not_enrolled") | {"user": "user1"})
    assert census.rows("SELECT job_id, (SELECT text FROM name WHERE id = cluster), "
                       "(SELECT text FROM name WHERE id = user), written, reason FROM job_note") \
        == [("5", "alpha", "user2", STARTED, "opted_out"),
            ("6", None, "user1", STARTED, "not_enrolled")]


def test_shard_folders_and_several_spools_are_read(census, tmp_path):
    first, second = parts(2)
    for folder, part in (census.spool / "a7", first), (tmp_path / "other", second):
        folder.mkdir()
        write(folder, part)
    census.ingest("--spool", tmp_path / "other", "--spool", tmp_path / "other/.")
    assert census.value("SELECT status FROM runs") == "complete"


def test_other_files_in_the_spool_are_left_alone(census):
    others = [census.spool / name for name in (f".{'a' * 32}.tmp", "notes.txt", "x.json")]
    for path in others:
        path.write_text("{")
    census.ingest()
    assert (files_in(census.spool), reasons(census)) == (others, {})


def test_a_snapshot_that_must_wait_does_not_read_its_stored_run(census):
    running = parts(2, state=RUNNING)
    deliver(census, *running)
    for path in census.folder.glob("*.archive/runs-*"):
        path.write_bytes(b"")
    deliver(census, running[0] | {"sequence": 2}, settle=HOUR)
    assert not list(census.folder.glob("*.quarantine/*/*"))
    deliver(census)
    assert list(census.folder.glob("*.quarantine/log_missing/*"))
