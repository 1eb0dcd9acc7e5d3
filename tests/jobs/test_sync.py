"""`jobs sync` against stand-ins. tests/site has the real Slurm."""
import re
import signal
import subprocess
import time

import pytest

from support.census import Census
from support.jobs import SAMPLES, all_jobs
from support.slurmrestd import TOKEN, Server, failure

HOUR = 3600


def sync(census, server=None, *options, code=0, **settings):
    token = census.folder / "token"
    if not token.exists():
        token.write_text(f"SLURM_JWT={TOKEN}\r\n")
    settings = {"url": server.url if server else "", "token_file": token, "backfill": "30min",
                "retry_wait": "1ms", "retries": 2} | settings
    config = census.folder / "sync.conf"
    config.write_text("[jobs]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items()))
    return census.run("jobs", "sync", "--config", config, *options, code=code)


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture(scope="module")
def captured_jobs(tmp_path_factory):
    census = Census(tmp_path_factory.mktemp("captured"))
    census.run("jobs", "import", SAMPLES / "rest-jobs.json")
    return all_jobs(census)


@pytest.mark.parametrize("version", range(38, 46))
def test_each_version_is_discovered_and_read(census, captured_jobs, version):
    with Server(versions=(36, version - 1, version, 46)) as server:
        assert f"(v0.0.{version})" in sync(census, server).stdout
    assert all_jobs(census) == captured_jobs


def test_an_unknown_version_is_used_only_when_named(census, captured_jobs):
    with Server(versions=(46,)) as server:
        assert "serves v0.0.46" in sync(census, server, code=1).stderr
        sync(census, server, api_version="v0.0.46")
    assert all_jobs(census) == captured_jobs


def test_a_local_socket(census, captured_jobs):
    with Server(socket_path=census.folder / "s") as server:
        assert sync(census, server).stdout.startswith(f"{server.url} (v0.0.38)")
    assert all_jobs(census) == captured_jobs


def test_periods_leave_no_gap_and_the_next_sync_goes_on(census, server):
    server.jobs = []
    begun = time.time()
    sync(census, server, backfill="3d", window="12h", clusters="a,b c", steps="no")
    periods = server.periods()
    assert periods[0][0] == pytest.approx(begun - 72 * HOUR, abs=120) and periods[-1][1] >= begun
    assert all(earlier[1] == later[0] for earlier, later in zip(periods, periods[1:]))
    assert max(end - start for start, end in periods[:-1]) == 12 * HOUR
    assert server.requests[-1][1].items() >= {"cluster": "a,b c", "skip_steps": "true"}.items()

    server.requests.clear()
    sync(census, server, clusters="a,b c", overlap="10min")
    [(start, _)] = server.periods()
    assert start == pytest.approx(begun - 600, abs=120)


def test_a_failed_sync_resumes_where_it_stopped(census, server):
    server.mishaps = [None, lambda handler: handler.reply(200, failure(7000, "Unable to connect"))]
    assert "error 7000" in sync(census, server, backfill="1d", retries=0, code=1).stderr
    failed_at = server.periods()[-1][0]
    assert "7000" in census.value("SELECT error FROM job_sync")
    server.requests.clear()
    sync(census, server, overlap=0)
    assert server.periods()[0][0] == failed_at
    assert census.value("SELECT error FROM job_sync") is None


def test_from_a_later_time_skips_nothing_for_good(census, server):
    server.mishaps = [None, lambda handler: handler.reply(404, "")]
    sync(census, server, backfill="3d", code=1)
    reached = census.value("SELECT synced_to FROM job_sync")
    sync(census, server, "--from", time.strftime("%FT%TZ", time.gmtime(time.time() - 60)))
    assert census.value("SELECT synced_to FROM job_sync") == reached


PASSING = {
    "HTTP 503": lambda handler: handler.reply(503, "<html>busy</html>"),
    "HTTP 429": lambda handler: handler.reply(429, ""),
    "error 7000": lambda handler: handler.reply(200, failure(7000, "Unable to connect")),
    "cut short": lambda handler: handler.reply(200, '{"jobs": ['),
    "bytes remaining": lambda handler: handler.reply(200, '{"jobs": []}', length=99),
    "not JSON": lambda handler: handler.reply(200, ""),
    "Empty reply": lambda handler: None,
}


@pytest.mark.parametrize("cause", PASSING)
def test_a_passing_failure_is_tried_again_with_growing_waits(census, server, captured_jobs, cause):
    server.mishaps = [PASSING[cause]] * 3
    lines = sync(census, server, code=1).stderr.splitlines()
    assert len(lines) == 3 and all(cause in line for line in lines)
    assert lines[0].endswith("again in 1 ms") and lines[1].endswith("again in 2 ms")
    server.mishaps = [PASSING[cause]] * 2
    sync(census, server)
    assert all_jobs(census) == captured_jobs


LASTING = {
    "error 1007.*tokens expire": (200, (SAMPLES / "rest-bad-token.json").read_text()),
    "error 9000.*time format": (500, (SAMPLES / "rest-bad-query.json").read_text()),
    "HTTP 401: Authentication failure.*token_file": (401, "Authentication failure"),
    "HTTP 511.*token_file": (511, ""),
    "HTTP 302": (302, ""),
}


@pytest.mark.parametrize("cause", LASTING)
def test_a_lasting_failure_is_not(census, server, cause):
    server.mishaps = [lambda handler: handler.reply(*LASTING[cause], Location=server.url + "/x")]
    errors = sync(census, server, code=1).stderr
    assert re.search(cause, errors) and TOKEN not in errors
    assert len(server.requests) == 2
    assert census.value("SELECT synced_to FROM job_sync") is None


def test_a_silent_server_times_out(census, server):
    server.mishaps = [lambda handler: server.closing.wait()]
    done = sync(census, server, api_version="v0.0.38", timeout="200ms", retries=0, code=1)
    assert "jobs.timeout" in done.stderr


def test_a_token_cannot_add_headers(census, server):
    (census.folder / "token").write_text(f"{TOKEN}\nX-Other: 1\n")
    assert "does not hold one token" in sync(census, server, code=1).stderr
    assert not server.requests


@pytest.mark.parametrize("name, trusted", [("IP:127.0.0.1", True), ("IP:127.0.0.1", False),
                                           ("DNS:slurm.example.org", True)])
def test_tls_is_verified(census, name, trusted):
    pem = census.folder / "server.pem"
    pem.write_bytes(subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
         f"subjectAltName={name}", "-keyout", "-"], check=True, capture_output=True).stdout)
    valid = trusted and name.startswith("IP")
    with Server(certificate=pem) as server:
        done = sync(census, server, ca_file=pem if trusted else "", code=0 if valid else 1)
    assert bool(server.requests) == valid
    assert valid or "jobs.ca_file" in done.stderr


def fake_sacct(census, script):
    path = census.folder / "sacct"
    path.write_text(f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_name_cannot_forge_rows_of_sacct(census):
    sacct = fake_sacct(census, r"""
        while [[ $1 != --delimiter ]]; do shift; done
        rows=$'JobID,Start,Elapsed,JobName\n1,1750000000,6,a\x1fb\n2|1750000000|6|c'
        echo "${rows//,/$2}" """)
    sync(census, sacct=sacct)
    assert census.rows("SELECT job_id, name FROM jobs") == [("1", "a b 2|1750000000|6|c")]


@pytest.mark.parametrize("script, cause", [
    ("echo 'sacct: error: Connection refused' >&2; exit 1", "exited with 1: sacct: error: Conn"),
    ("echo 'sacct: error: Too wide of a date range' >&2", "Too wide"),
    ("exec sleep 60", "took more than 200 ms; raise jobs.timeout"),
])
def test_failures_of_sacct(census, script, cause):
    timeout = "200ms" if "sleep" in script else "1min"
    done = sync(census, sacct=fake_sacct(census, script), timeout=timeout, retries=0, code=1)
    assert cause in done.stderr
    assert census.value("SELECT synced_to FROM job_sync") is None


def test_a_failure_counts_when_the_caller_ignores_sigchld(census):
    config = census.folder / "sync.conf"
    config.write_text(f"[jobs]\nretries = 0\nsacct = {fake_sacct(census, 'exit 3')}\n")
    done = census.run("jobs", "sync", "--config", config, code=1,
                      preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "exited with 3" in done.stderr
    assert census.value("SELECT synced_to FROM job_sync") is None


def test_a_missing_sacct(census):
    assert "set jobs.sacct" in sync(census, sacct=census.folder / "absent", code=1).stderr


def test_a_warning_of_sacct_is_passed_on_once_and_the_sync_succeeds(census):
    sacct = fake_sacct(census, r"""
        while [[ $1 != --delimiter ]]; do shift; done
        echo 'sacct: error: Ignoring obsolete CacheGroups option.' >&2
        rows=$'JobID,Start,Elapsed,JobName\n1,1750000000,6,a'
        echo "${rows//,/$2}" """)
    assert sync(census, sacct=sacct, backfill="3d", window="1d").stderr.count("obsolete") == 1
    assert census.value("SELECT count(*) FROM jobs") == 1
    assert census.value("SELECT error IS NULL AND synced_to > 0 FROM job_sync")
