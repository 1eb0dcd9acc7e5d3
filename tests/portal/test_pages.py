"""What the pages hold, where their links lead, and the limits of a request."""
import html
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from support.advice import flowing, hours_run, settings
from support.census import tool
from support.mail import body, parse
from support.paths import ROOT
from support.portal import HEADER, ask, get, serving
from support.records import STARTED, record, write

MARKUP = "a/b?c&d#e <img src=x>\"'%41"


def links(text):
    return {html.unescape(link) for link in re.findall(r'href="(/[^"]*)"', text)}


@pytest.mark.parametrize("user", ["user1", "helper"])
def test_every_link_of_the_front_page_and_of_a_run_leads_to_a_page(portal, user):
    found = links(get(portal, "/", user).text)
    for run in [link for link in found if link.startswith("/runs/")]:
        found |= links(get(portal, run, user).text)
    kinds = {link.split("/")[1].split("?")[0] for link in found}
    assert kinds >= {"apps", "projects", "users", "jobs", "hosts", "runs", "query", "api"}
    assert [link for link in found if get(portal, link, user).status != 200] == []


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_answer_is_that_of_the_command(sites, portal, form):
    answer = get(portal, f"/api/query/collectives?by=app&project=physics&format={form}", "helper")
    assert answer.text == sites[1].run("query", "collectives", "--by", "app", "--project",
                                       "physics", "--format", form).stdout
    assert "solver" in answer.text and form in answer.headers["Content-Type"]


def test_a_runs_page_has_its_verdict_and_a_comparison_its_speed_up(sites, portal):
    first, second = (row[0] for row in sites[1].rows("SELECT run_id FROM runs WHERE job_id < '12'"))
    verdict = json.loads(sites[1].run("show", first, "--format", "json").stdout)["verdict"]["text"]
    assert verdict in html.unescape(get(portal, f"/runs/{first}", "user1").text)
    assert verdict in get(portal, f"/runs/{first}?format=json", "user1").text
    hosts = get(portal, f"/runs/{first}?format=csv&table=hosts", "user1").text.splitlines()
    assert sorted(line.split(",")[0] for line in hosts) == ["Host", "node0", "node1"]
    comparison = get(portal, f"/compare?run={first}&against={second}", "user1").text
    assert "peed-up" in comparison and {f"/runs/{first}", f"/runs/{second}"} < links(comparison)
    assert {get(portal, link, "user1").status for link in links(comparison)} == {200}


@pytest.mark.parametrize("path, status, words", [
    ("/nowhere", 404, "no such page"), ("/runs/", 404, "no such page"),
    ("/query/apps?by=usr", 400, "did you mean"), ("/?from=never", 400, ">from: "),
    ("/api/query/apps?colour=red", 400, "colour"), ("/api/query/..%2Fapps", 400, "no query"),
    ("/compare", 400, "two runs")])
def test_a_mistake_is_named(portal, path, status, words):
    answer = get(portal, path, "helper")
    assert answer.status == status and words in answer.text


def boxes(text):
    return dict(re.findall(r'<label>[^<]*<input name="([^"]*)" value="([^"]+)"', text))


def test_every_filter_that_acts_is_in_sight(portal):
    given = {"host": "node0", "min-ranks": "4", "by": "app"}
    page = get(portal, "/query/collectives?" + urlencode(given), "user1").text
    assert boxes(page.split("<details>")[0]) == given
    empty = "&".join(f"{name}=" for name in re.findall(r'<label>[^<]*<input name="([^"]*)"', page))
    assert get(portal, f"/query/collectives?{empty}", "user1").status == 200


def test_links_keep_the_filters_and_change_only_their_own(portal):
    found = links(get(portal, "/query/runs?cluster=alpha&cluster=beta", "helper").text)
    assert found >= {"/apps/solver?cluster=alpha&cluster=beta&from=",
                     "/jobs/10?cluster=alpha"}
    run = get(portal, min(link for link in found if link.startswith("/runs/")), "helper").text
    assert re.search(r'href="/jobs/\d+\?cluster=alpha"', run)
    found = links(get(portal, "/query/features?year=2020&app=solver&sort=runs", "helper").text)
    assert found >= {"/query/features?app=solver&sort=runs&from=7d",
                     "/query/features?year=2020&app=solver&view=unused"}


def test_sorting_a_table_leaves_its_curve_as_it_was(portal):
    usual, by_share = (re.findall(r'<(?:path|polyline) [^>]*>', get(portal, path, "user1").text)
                       for path in ("/query/trend?by=day", "/query/trend?by=day&sort=p2p_share"))
    assert usual and usual == by_share


def test_it_is_read_only_and_a_request_has_a_limit(portal):
    assert ask(portal, "/", (HEADER, "helper"), method="POST").status == 405
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(portal)
        client.sendall(b"GET /" + b"a" * 40000 + b" HTTP/1.0\r\n\r\n")
        assert b" 414 " in client.recv(100)


def test_a_slow_request_is_ended_and_the_next_is_answered(sites, sockets, tmp_path):
    (tmp_path / "endless.sql").write_text(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")
    config = settings(tmp_path, query={"folder": tmp_path}, portal={"timeout": 1})
    with serving(sites[1].db, "--socket", sockets / "slow", *config) as place:
        assert ask(place, "/api/query/endless").status == 503
        assert ask(place, "/query").status == 200


def test_names_stay_text_and_links_keep_the_portals_path(census, sockets):
    write(census.spool, record(project=MARKUP, job=1))
    census.ingest("--trust-user")
    config = settings(census.folder, portal={"url": "https://hpc.example.org/mpi/"})
    with serving(census.db, "--socket", sockets / "names", *config) as place:
        front = ask(place, "/mpi/").text
        assert "<img" not in front and all(link.startswith("/mpi/") for link in links(front))
        (link,) = (link for link in links(front) if "/projects/" in link)
        for path in link, link.removeprefix("/mpi"):
            page = ask(place, path).text
            assert "<img" not in page and MARKUP in html.unescape(page) and "solver" in page


def test_twenty_readers_beside_ingest_get_no_error(census, sockets):
    write(census.spool, record())
    census.ingest("--trust-user")

    def read(place):
        statuses = {ask(place, "/?from=").status}
        while not loading.done():
            statuses.add(ask(place, "/api/query/overview").status)
        return statuses

    write(census.spool, *(record(started=STARTED + 20 * i) for i in range(1, 60)))
    with serving(census.db, "--socket", sockets / "busy") as place, ThreadPoolExecutor(21) as pool:
        loading = pool.submit(census.ingest, "--trust-user")
        assert list(pool.map(read, [place] * 20)) == [{200}] * 20
        loading.result()
        assert json.loads(ask(place, "/api/query/overview").text)[0]["runs"] == 60


def test_a_socket_in_use_is_left_alone(sites, portal):
    assert "in use" in sites[1].run("serve", "--socket", portal, code=1).stderr
    assert "either --socket" in tool("serve", code=2).stderr
    assert get(portal, "/query", "user1").status == 200


def test_the_mail_links_to_the_run(census):
    write(census.spool, hours_run())
    census.ingest("--trust-user")
    config = settings(census.folder, mail={"domain": "example.org"},
                      portal={"url": "https://hpc.example.org/mpi/"})
    census.run("feedback", "--out", census.folder / "out", *config)
    message = parse((census.folder / "out/user1.eml").read_bytes())
    link = f"https://hpc.example.org/mpi/runs/{census.value('SELECT run_id FROM runs')}"
    assert link in flowing(body(message)) and f'href="{link}"' in body(message, "html")


@pytest.mark.parametrize("path, user", [("/", "user1"), ("/jobs/19", "user1"),
                                        ("/jobs/19", "helper"), ("/users/user1", "helper"),
                                        ("/query/runs?job=19", "user1")])
def test_a_running_job_is_listed_and_opens(portal, path, user):
    (link,) = re.findall(r'<li><a href="([^"]*)">solver, job \d+<', get(portal, path, user).text)
    page = get(portal, link, user).text
    assert "still going" in page and "4 ranks on 2 nodes" in page
    elsewhere = path + ("&" if "?" in path else "?") + "cluster=beta"
    assert "Still going" not in get(portal, elsewhere, user).text


def test_a_running_job_is_listed_without_its_first_node(portal):
    assert "solver, job 39" in get(portal, "/jobs/39", "user2").text


def test_jobs_of_one_id_on_two_clusters_stay_apart(census, sockets):
    write(census.spool, *(record(job=7, cluster=name, executable=f"/bin/on-{name}")
                          for name in ("alpha", "beta")))
    census.ingest()
    user = census.value("SELECT DISTINCT user FROM runs")
    with serving(census.db, "--socket", sockets / "clusters") as place:
        for page in "/", "/query/runs", "/jobs/7":
            found = links(get(place, page, user).text)
            assert {"/jobs/7?cluster=alpha", "/jobs/7?cluster=beta"} <= found
        assert "on-alpha" not in get(place, "/jobs/7?cluster=beta", user).text


def test_notes_name_parameters_and_not_options(portal):
    for name in sorted(path.stem for path in (ROOT / "queries/questions").glob("*.sql")):
        notes = re.findall(r'<p class="note">(.*)', get(portal, f"/query/{name}", "helper").text)
        assert not re.search(r"--[a-z]", " ".join(notes)), name
    assert "view=unused lists" in get(portal, "/query/features", "helper").text
