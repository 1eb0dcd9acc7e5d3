"""No identity, no data; and a user's answers do not depend on anybody else's runs."""
import json
import os
import pwd
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from support.advice import settings
from support.census import tool
from support.jobs import import_jobs, job
from support.paths import ROOT
from support.portal import HEADER, ask, get, serving
from support.records import STARTED, record, write

ROUTES = re.findall(r'\{"(/[a-z/]*)", \w+\}', (ROOT / "portal/routes.c").read_text())
OTHERS = {"app": "secret-code", "project": "secret-project", "host": "secret-node0", "job": "20"}
OWN = {"app": "solver", "project": "physics", "host": "node0", "job": "10"}


def run_ids(census, user):
    return [row[0] for row in census.rows("SELECT run_id FROM runs WHERE user = ?", user)]


def running(census, job_id):
    return json.loads(census.run("show", job_id, "--format", "json").stdout)["run_id"]


def paths_of(census):
    """For every route, addresses of user1's own things, of others', and of near misses."""
    own, other = run_ids(census, "user1"), run_ids(census, "secret-user")[0]
    queries = [row["query"] for row in json.loads(tool("query", "--format", "json").stdout)]
    names = {kind: [OWN[kind], name, name[:-1]] for kind, name in OTHERS.items()}
    names["job"] += ["19", "29"]
    filters = ["", "?by=user", "?by=app", "?app=secret-cod", "?project=secret-project",
               "?job=30", "?host=node0&state=completed&uses=Send&library=MPICH"]
    asked = [name + given for name in queries for given in filters]
    asked += [f"{name}?view={view}" for name in queries for view in re.findall(
        r"^-- view: (\S+)", (ROOT / f"queries/questions/{name}.sql").read_text(), re.M)]
    return {"/": ["", "?user=secret-user", "?production", "?project=secret-projec"],
            **{f"/{kind}s/": found for kind, found in names.items()},
            "/users/": ["user1", "user2", "secret-use"],
            "/runs/": [own[0], other, "20", running(census, 19), running(census, 29)],
            "/compare": [f"?run={a}&against={b}"
                         for a, b in [own[:2], (own[0], other), (other, own[0])]],
            "/query": [""], "/query/": [*queries, "runs?job=19", "runs?job=29"],
            "/api/query/": [*asked, "runs?user=user1&user=user2", "runs?host=secret-node0",
                            "features?view=unused", "trend?format=csv"]}


def test_every_route_answers_a_user_as_if_there_were_no_others(sites, portals):
    paths = paths_of(sites[1])
    assert sorted(paths) == sorted(ROUTES)
    differing = []
    for route, endings in paths.items():
        statuses = set()
        for path in (route + ending for ending in endings):
            alone, shared = (get(portal, path, "user1") for portal in portals)
            statuses.add(shared.status)
            if (alone.status, alone.text, alone.headers.get_all("X-Note")) != (
                    shared.status, shared.text, shared.headers.get_all("X-Note")):
                differing.append(path)
        assert 200 in statuses and 500 not in statuses, route
    assert differing == []


def test_staff_see_what_the_user_does_not(sites, portal):
    assert [get(portal, "/query/slow-hosts", name).status for name in ("helper", "user1")] == [
        200, 404]
    runs = run_ids(sites[1], "secret-user")[0], running(sites[1], 29)
    for path in "/", "/apps/secret-code", *(f"/runs/{run}" for run in runs):
        assert "secret-user" in get(portal, path, "helper").text
        assert "secret-user" not in get(portal, path, "user1").text


def test_naming_anothers_job_or_sharing_its_id_shows_nothing_of_it(census, sockets):
    secret = dict(user="secret-user", project="secret-project", state="SECRET_STATE")
    import_jobs(census, job(7, STARTED, 120, **secret), job(8, STARTED, 120, cluster="b", **secret),
                job(8, STARTED, 120, user="user1", cluster="alpha"))
    write(census.spool, record(user="secret-user", job=7), record(user="user1", job=7),
          record(user="secret-user", job=8, cluster="b"),
          record(user="user1", job=8, cluster="alpha"))
    census.ingest("--trust-user")
    own = run_ids(census, "user1")
    paths = ["/", "/jobs/7", "/jobs/8", "/jobs/8?cluster=b", "/api/query/runs",
             "/api/query/overview?job=7&job=8&by=project", *(f"/runs/{run}" for run in own)]
    with serving(census.db, "--socket", sockets / "claims", "--user-header", HEADER) as place:
        answers = [get(place, path, "user1") for path in paths]
        assert "secret-user" in get(place, "/jobs/8", pwd.getpwuid(os.geteuid()).pw_name).text
    assert len(own) == 2 and {answer.status for answer in answers} == {200}
    assert [path for path, answer in zip(paths, answers) if "secret" in answer.text.lower()] == []


@pytest.mark.parametrize("names", [[], [""], ["(null)"], ["user1", "helper"]])
def test_no_route_answers_without_one_name(sites, portal, names):
    for route, endings in paths_of(sites[1]).items():
        answer = ask(portal, route + endings[0], *((HEADER, name) for name in names))
        assert answer.status == 401 and "solver" not in answer.text


def test_a_sites_own_query_is_for_staff(sites, sockets, tmp_path):
    (tmp_path / "everybody.sql").write_text("SELECT DISTINCT user FROM main.runs")
    config = settings(tmp_path, query={"folder": tmp_path}, portal={"staff": "@root"})
    with serving(sites[1].db, "--socket", sockets / "own", "--user-header", HEADER, *config) as at:
        assert get(at, "/api/query/everybody", "user1").status == 404
        assert "everybody" not in get(at, "/query", "user1").text
        assert "secret-user" in get(at, "/api/query/everybody", "root").text


def asked_by_nobody(place, *headers):
    script = (f"import socket; s = socket.socket(socket.AF_UNIX); s.connect({place!r}); "
              f"s.sendall(b'GET /api/query/runs HTTP/1.0\\r\\n{''.join(headers)}\\r\\n'); "
              "print(s.makefile().read())")
    return subprocess.check_output([sys.executable, "-c", script], user="nobody", cwd="/",
                                   text=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can ask as another account")
@pytest.mark.parametrize("options, proxy, status, sees", [
    (["--user-header", HEADER], None, 403, False), (["--user-header", HEADER], "nobody", 200, True),
    ([], None, 200, False)])
def test_the_header_is_believed_only_from_the_proxy(sites, sockets, tmp_path, options, proxy,
                                                    status, sees):
    config = settings(tmp_path, portal={"proxy": proxy})
    with serving(sites[1].db, "--socket", sockets / "proxied", *options, *config) as place:
        answer = asked_by_nobody(place, rf"{HEADER}: user1\r\n")
    assert answer.split()[1] == str(status) and ("solver" in answer) == sees


def test_a_port_needs_the_token(sites):
    with serving(sites[1].db, "--listen", "127.0.0.1:0") as address:
        url = urlsplit(address)
        token = url.query.removeprefix("token=")
        for path, headers in [("/", []), ("/?token=", []), (f"/?token={token[:-1]}", []),
                              ("/", [(HEADER, pwd.getpwuid(os.geteuid()).pw_name)])]:
            answer = ask(url.port, path, *headers)
            assert answer.status == 401 and "Set-Cookie" not in answer.headers
        first = ask(url.port, f"/?{url.query}")
        assert "secret-user" in first.text and token not in first.text
        cookie = first.headers["Set-Cookie"].split(";")[0]
        assert ask(url.port, "/query", ("Cookie", cookie)).status == 200
        assert ask(url.port, "/api/query/apps", ("Authorization", f"Bearer {token}")).status == 200
