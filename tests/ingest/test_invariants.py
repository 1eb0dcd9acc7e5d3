"""A record agrees with itself and with the clock, or it goes to the quarantine with the reason."""
import copy
import random
import time

import pytest

from support.ingesting import import_jobs
from support.records import STARTED, call, record, write

DAY = 86400


def causes(census):
    return [(path.parent.name, path.read_text().splitlines()[0])
            for path in census.folder.glob("*.quarantine/*/*.reason")]


def with_function(**members):
    return record(mpi=0.25, functions=[call("MPI_Send", 100, 5, 8, 2) | members])


@pytest.mark.parametrize("content, words", [
    (record(seconds=367 * DAY), "more than a year"),
    (record(written_us=(STARTED - 2 * DAY) * 10**6), "after it was written"),
    (record(threads=1025), "1,024 threads"),
    (record(cpus=None, cores=8193), "8,192 CPUs"),
    (record(cpus="0-8192"), "8,192 CPUs"),
    (record(cores=3), "more cores than CPUs"),
    (with_function(ns=5_001_000_000), "functions have more time"),
    (with_function(name="MPI_Init", ns=61 * DAY * 10**9), "30 days"),
    (with_function(calls=10**12), "more calls"),
    (with_function(sizes=[[8, 2, 10**12, 0]]), "more messages"),
    (with_function(sizes=[[8, 2, 100, 5_001_000_000]]), "histogram has more time"),
    (with_function(block_bytes=900), "block_bytes"),
    (with_function(sizes=[[8, 2, 1, 0]] * (2**17 + 1)), "131,072 rows"),
    (with_function() | {"local_bytes": 500, "remote_bytes": 500}, "local and remote bytes"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_record_that_contradicts_itself(census, content, words):
    write(census.spool, content, with_function())
    census.ingest("--trust-user")
    [(kind, cause)] = causes(census)
    assert kind == "invalid" and words in cause
    assert census.value("SELECT count(*) FROM runs") == 1


@pytest.mark.parametrize("started, words", [(time.time() + 2 * DAY, "future"), (5, "year 2000")],
                         ids=["future", "past"])
def test_a_record_that_contradicts_the_clock(census, started, words):
    write(census.spool, record(started=started), record(started=time.time() + 3600))
    census.ingest()
    [(kind, cause)] = causes(census)
    assert kind == "wrong_clock" and words in cause
    assert census.value("SELECT count(*) FROM runs") == 1


def numbers_in(value):
    """Each number's container and its key there."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, (dict, list)):
            yield from numbers_in(item)
        elif isinstance(item, int) and key != "version":
            yield value, key


@pytest.mark.parametrize("job, most_hours", [(7, 2), (8, 1000)], ids=["own-job", "no-such-job"])
def test_whatever_numbers_a_record_has_its_weight_is_bounded(census, job, most_hours):
    chance = random.Random(job)
    import_jobs(census, (7, "user1", STARTED, 3600, 2))
    for _ in range(400):
        changed = copy.deepcopy(record(job=job, seconds=3600, functions=[
            call("MPI_Send", 100, 500, 8, 2), call("MPI_Allreduce", 100, 500, 8, 2)]))
        for holder, key in chance.sample(list(numbers_in(changed)), chance.randint(1, 3)):
            holder[key] = chance.choice([0, 1, holder[key] * 1000, 2**chance.randint(1, 62)])
        write(census.spool, changed)
    census.ingest("--trust-user")
    assert 50 < len(causes(census)) < 350
    assert census.value("SELECT max(core_hours) FROM runs") <= 1000
    assert census.value("SELECT sum(core_hours) FROM run WHERE job") or job == 8
    assert census.value("SELECT max(core_hours) FROM run WHERE job OR ? = 8", job) <= most_hours
    assert census.rows("""SELECT run_id FROM runs JOIN calls USING (run_id) GROUP BY run_id
                          HAVING sum(calls.seconds) > mpi_seconds * 1.0001 + 1e-5""") == []
    assert census.rows("""SELECT run_id FROM calls JOIN sizes USING (run_id, function)
                          WHERE sizes.seconds > calls.seconds * 1.0001 + 1e-5""") == []
    rows = census.run("query", "functions", "--format", "csv").stdout.splitlines()[1:]
    assert sum(float(row.split(",")[4] or 0) for row in rows) <= census.value(
        "SELECT sum(core_hours) FROM runs")
