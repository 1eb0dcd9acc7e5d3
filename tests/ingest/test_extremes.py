"""Any user can write a valid record with absurd numbers. None may stop ingest or the queries."""
import random

from support.ingesting import files_in, import_jobs, reasons
from support.records import STARTED, call, parts, write

MOST = 2**63 - 1
YEAR = 365 * 86400


def absurd_run(chance):
    """As far out as the invariants allow."""
    def count():
        return chance.choice([0, 1, 2**53 + 1, 2**62, MOST])

    def function(name):
        low, comm_low = chance.choice([0, 8, 2**62 + 1]), chance.choice([0, 2, 2**30 + 1])
        calls, ns = chance.choice([0, 1, int(seconds * 6e9)]), int(seconds * mpi * 6e8)
        return call(name, calls, 0, ns=ns, sent=count(), received=count(),
                    sizes=[[low, comm_low, calls, ns]],
                    samples=[[low, comm_low, count(), 2, 2, count()]])

    seconds, mpi = chance.choice([0, 1e-9, 10, YEAR]), chance.choice([0, 1])
    names = chance.sample(["MPI_Send", "MPI_Recv", "MPI_Allreduce", "MPI_Put", "MPI_Comm_split"], 3)
    members = {"functions": [function(name) for name in names], "cpus": "0-8191",
               "counters": {"PAPI_TOT_CYC": count()}, "cores": chance.choice([1, 8192]),
               "world_size": chance.choice([4, 2**31 - 1])}
    return [part | members for part in
            parts(2, job=7, started=chance.choice([0, STARTED, 7_000_000_000]), seconds=seconds,
                  mpi=mpi)]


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
