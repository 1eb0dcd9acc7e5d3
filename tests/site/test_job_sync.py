"""`jobs sync` and `jobs import` against a real Slurm, with one job of each kind."""
import pytest

from support.census import Census
from support.slurm import wait_until

HOSTILE_NAME = 'a|b c\n99|99|mini|root'
COLUMNS = "job_id, cluster, user, project, partition, name, submitted, started, ended, seconds, " \
          "nodes, cores, core_hours, state, step_name, task, leader"


@pytest.fixture(scope="module")
def jobs(slurm):
    """The ids by kind. All have ended but the running and the waiting one."""
    user = slurm.add_user("sync1")

    def submit(script, *options):
        return slurm.submit(script, "--account=physics", *options, user=user)

    ids = {"running": submit("sleep 600"),
           "requeued": submit('[[ $SLURM_RESTART_COUNT ]] || sleep 600', "--requeue"),
           "plain": submit("srun sleep 1; srun true", "-N2", "-n4", "-J", "plain"),
           "failed": submit("exit 3"),
           "array": submit("true", "--array=0-2"),
           "hostile": submit("true", "-J", HOSTILE_NAME),
           "het": slurm.submit("#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n2\nsleep 1", user=user)}
    slurm.wait_running(ids["requeued"])
    slurm.requeue(ids["requeued"])
    slurm.wait_finished(*(job for kind, job in ids.items() if kind != "running"))
    ids["waiting"] = submit("true", "-N2", "--exclusive")
    ids["cancelled"] = submit("true", "-N2", "--exclusive")
    wait_until(lambda: slurm.states(ids["waiting"]) and slurm.states(ids["cancelled"]), "records")
    slurm.run("scancel", ids["cancelled"])
    slurm.wait_finished(ids["cancelled"])
    yield ids
    slurm.run("scancel", ids["waiting"], ids["running"])
    slurm.wait_finished(ids["waiting"], ids["running"])


def rest_options(slurm, census, token=None):
    token_file = census.folder / "token"
    token_file.write_text(f"SLURM_JWT={token or slurm.token}\n")
    return "--url", slurm.url, "--token-file", token_file


def sync(slurm, census, source):
    options = rest_options(slurm, census) if source == "rest" else ()
    config = census.folder / "sync.conf"
    config.write_text("[jobs]\nbackfill = 2h\n")
    return census.run("jobs", "sync", "--config", config, *options, env=slurm.env)


def settled_rows(census):
    return census.rows(f"SELECT {COLUMNS} FROM jobs WHERE user = 'sync1' AND state != 'RUNNING' "
                       "ORDER BY job_id, submitted")


@pytest.mark.parametrize("source", ["rest", "sacct"])
def test_sync_gives_each_kind_of_job(slurm, jobs, census, source):
    sync(slurm, census, source)

    def rows(kind, columns):
        return census.rows(f"SELECT {columns} FROM jobs WHERE job_id = ? ORDER BY submitted",
                           jobs[kind])

    assert rows("plain", "cluster, user, project, partition, name, nodes, cores, state") == [
        ("mini", "sync1", "physics", "debug", "plain", 2, 4, "COMPLETED")]
    assert rows("plain", "step_name") == [("sleep",)]
    [(seconds, hours)] = rows("plain", "seconds, core_hours")
    assert seconds >= 1 and hours == pytest.approx(4 * seconds / 3600)
    assert rows("failed", "state") == [("FAILED",)]
    assert rows("requeued", "state") == [("REQUEUED",), ("COMPLETED",)]
    assert rows("running", "state, ended") == [("RUNNING", None)]
    assert rows("waiting", "state, started, core_hours") == [("PENDING", None, 0)]
    assert rows("cancelled", "state, started, cores, core_hours") == [("CANCELLED", None, None, 0)]
    assert rows("hostile", "name") == [(HOSTILE_NAME.replace("\n", " "),)]
    assert census.value("SELECT count(DISTINCT job_id) FROM jobs WHERE task GLOB ?",
                        jobs["array"] + "_[012]") == 3
    assert census.rows("SELECT cores FROM jobs WHERE ? IN (job_id, leader) ORDER BY cores",
                       jobs["het"]) == [(1,), (2,)]

    before = settled_rows(census)
    assert ": 0 new" in sync(slurm, census, source).stdout
    assert settled_rows(census) == before


def test_all_sources_agree(slurm, jobs, tmp_path):
    results = []
    for source in ("rest", "sacct", "json"):
        census = Census(tmp_path / source)
        if source == "json":
            listing = slurm.run("sacct", "-a", "-D", "-S", "now-1hour", "--json").stdout
            census.run("jobs", "import", "-", input=listing)
        else:
            sync(slurm, census, source)
        results.append(settled_rows(census))
    assert len(results[0]) == 12
    assert results[0] == results[1] == results[2]


def test_local_times_are_read_in_the_named_zone(slurm, jobs, census):
    listing = slurm.run("sacct", "-a", "-P", "-j", jobs["plain"], "-o", "ALL",
                        env={"TZ": "Asia/Kolkata"}).stdout
    census.run("jobs", "import", "--timezone", "Asia/Kolkata", "-", input=listing)
    [imported] = settled_rows(census)
    sync(slurm, census, "rest")
    assert [row for row in settled_rows(census) if row[0] == jobs["plain"]] == [imported]


def test_a_bad_token_fails_although_the_status_is_200(slurm, census):
    done = census.run("jobs", "sync", *rest_options(slurm, census, "not.a.token"), code=1)
    assert "error 1007" in done.stderr and "jobs.token_file" in done.stderr
    assert census.value("SELECT synced_to FROM job_sync") is None


def test_a_test_can_change_the_configuration(slurm, tmp_path):
    prolog = tmp_path / "prolog"
    prolog.write_text("#!/bin/sh\necho export FROM_PROLOG=yes\n")
    prolog.chmod(0o755)
    with slurm.configured(f"TaskProlog={prolog}"):
        assert slurm.run("srun", "-N2", "printenv", "FROM_PROLOG").stdout == "yes\nyes\n"
