"""Any user can write a valid record with absurd numbers. None may stop ingest or the queries."""
import random

from support.ingesting import files_in, import_jobs, reasons
from support.records import STARTED, call, parts, write

MOST = 2**63 - 1
TEN_YEARS = 3650 * 86400


def absurd_run(chance):
    def count():
        return chance.choice([0, 1, 2**53 + 1, 2**62, MOST])

    def function(name):
        low, comm_low = chance.choice([0, 8, 2**62 + 1]), chance.choice([0, 2, 2**30 + 1])
        return call(name, count(), 0, ns=count(), sent=count(), received=count(),
                    block_bytes=count(), sizes=[[low, comm_low, count(), count()]],
                    samples=[[low, comm_low, count(), 2, 2, count()]])

    names = chance.sample(["MPI_Send", "MPI_Recv", "MPI_Allreduce", "MPI_Put", "MPI_Comm_split"], 3)
    members = {"functions": [function(name) for name in names], "local_bytes": count(),
               "remote_bytes": count(), "counters": {"PAPI_TOT_CYC": count()},
               "cores": chance.choice([1, 2**20]), "written_us": 0}
    world = chance.choice([4, 2**31 - 1])
    return [part | members | {"world_size": world} for part in
            parts(2, job=7, started=chance.choice([0, STARTED, 7_000_000_000]),
                  seconds=chance.choice([0, 1e-9, 10, TEN_YEARS]), mpi=chance.choice([0, 1]))]


def test_absurd_numbers_load_and_every_query_still_answers(census):
    chance = random.Random(1)
    import_jobs(census, (7, "user1", STARTED, 10, 4))
    for _ in range(2):
        write(census.spool, *(part for _ in range(60) for part in absurd_run(chance)))
        census.ingest("--trust-user")
    assert (files_in(census.spool), reasons(census)) == ([], {})
    assert census.value("SELECT count(*) FROM runs") == 120
    listed = census.run("query", "--format", "csv").stdout.splitlines()[1:]
    for line in listed:
        census.run("query", line.split(",")[0])
    assert listed
