import shutil
import tempfile
import time
from pathlib import Path

import pytest

from support.advice import DAY, settings
from support.census import Census
from support.jobs import import_jobs, job
from support.portal import HEADER, serving
from support.records import RUNNING, call, parts, write

NOW = int(time.time())


def runs_of(user, project, app, first_job, host):
    """Four runs of the last days, on 2 to 8 ranks, their jobs, and a run that is still going."""
    records, jobs = [], []
    for number in range(4):
        started, ranks = NOW - (number + 1) * DAY, 2 * (number + 1)
        functions = [call("MPI_Allreduce", 500 * ranks, (number + 1) * 5 * ranks, 8, ranks),
                     call("MPI_Send", 100, ranks, 4096, ranks)]
        nodes = parts(2, ranks // 2, user=user, job=first_job + number, cluster="alpha",
                      started=started, seconds=100, functions=functions, slow_threshold_ns=0,
                      executable=f"/opt/{app}")
        records += [node | {"host": f"{host}{i}"} for i, node in enumerate(nodes)]
        jobs.append(job(first_job + number, started, 120, user=user, project=project, cores=ranks,
                        state="COMPLETED", nodes=2))
    going = parts(2, user=user, job=first_job + 9, cluster="alpha", started=NOW - 100, seconds=60,
                  executable=f"/opt/{app}", state=RUNNING)
    return records + going[user == "user2":], jobs  # user2's lacks rank 0


def load(census, *users):
    for records, jobs in users:
        import_jobs(census, *jobs)
        write(census.spool, *records)
        census.ingest("--trust-user", "--settle", 3600)
    return census


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """The runs of user1 alone, and the same among those of others, who share some names."""
    own = runs_of("user1", "physics", "solver", 10, "node")
    others = [runs_of("secret-user", "secret-project", "secret-code", 20, "secret-node"),
              runs_of("user2", "physics", "solver", 30, "node")]
    return (load(Census(tmp_path_factory.mktemp("alone")), own),
            load(Census(tmp_path_factory.mktemp("shared")), own, *others))


@pytest.fixture(scope="session")
def sockets():
    """A folder with a short path, which any account can enter."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def portals(sites, sockets):
    def serve(census, name):
        config = settings(census.folder, portal={"staff": "helper"})
        return serving(census.db, "--socket", sockets / name, "--user-header", HEADER, *config)

    with serve(sites[0], "alone") as alone, serve(sites[1], "shared") as shared:
        yield alone, shared


@pytest.fixture(scope="session")
def portal(portals):
    return portals[1]
