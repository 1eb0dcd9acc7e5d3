"""The report and the queries' plots, opened in Chromium."""
import re
from pathlib import Path

import pytest

from support.browser import CHROMIUM, Browser
from support.jobs import import_jobs, job
from support.records import STARTED, record, write
from support.reporting import Report

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

DESK, PHONE = 1280, 390
SMALL_PHONE, NARROWEST_DESK = 320, 621
ILLEGIBLE = Path(__file__).with_name("illegible.js").read_text()
MARKUP = "'\"><img src=x onerror=alert(1)><svg onload=alert(2)>&amp;{{x}}%s\u202e"
FIELDS = ["cluster", "user", "project", "partition", "executable", "library", "version", "name",
          "field", "site"]
INTRUDERS = "document.querySelectorAll('img, script, [onload], [onerror]').length"
CUT_TABLES = """[...document.querySelectorAll('.scroll')]
    .filter(frame => frame.scrollWidth > frame.clientWidth + 1)
    .map(frame => frame.querySelector('tr').innerText)"""
DAY = 86400


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def hostile(field):
    return f"={field}{MARKUP}{'W' * 40}"


def load_hostile_site(census):
    names = {field: hostile(field) for field in ("cluster", "user", "project", "partition")}
    write(census.spool, *[
        record(job=number, started=STARTED + 40 * DAY * number, seconds=100, **names,
               executable=f"/opt/{executable}")
        | {"mpi": {"library": hostile("library"), "version": hostile("version")}}
        for number, executable in ((1, hostile("executable")), (2, "solver"))])
    config = census.folder / "site.ini"
    config.write_text("[apps]\npatterns = patterns.csv\n")
    field = hostile("field").replace('"', '""')
    (census.folder / "patterns.csv").write_text(f'solver,Solver,"{field}"\n')
    census.ingest("--trust-user", "--config", config)
    import_jobs(census, *[job(number, STARTED + 40 * DAY * number, name=hostile("name"), **names)
                          for number in (1, 2, 3)], options=["--config", config])
    return ["--config", config, "--name", hostile("site"), "--cluster", names["cluster"],
            "--partition", names["partition"]]


def check_page(browser, page):
    for width in DESK, PHONE:
        browser.open(page, width)
        assert browser.evaluate(ILLEGIBLE) == []
        assert browser.evaluate(INTRUDERS) == 0
        assert [event["request"]["url"] for event in
                browser.happened("Network.requestWillBeSent")] == [page.as_uri()]
        assert browser.happened("Log.entryAdded") == []


def test_hostile_names_in_every_field_stay_text(browser, census, tmp_path):
    report = Report(census, tmp_path / "report", *load_hostile_site(census))
    check_page(browser, report.page)
    shown = browser.evaluate("document.body.textContent")
    for field in FIELDS:
        assert hostile(field).replace("\u202e", "\ufffd") in shown
    assert report.table("missing-by-user")[0]["user"] == "'" + hostile("user")


def test_a_full_report_is_legible_and_prints(browser, synthetic, tmp_path):
    report = Report(synthetic, tmp_path / "report", "--year", 2026)
    check_page(browser, report.page)
    for width in SMALL_PHONE, PHONE, NARROWEST_DESK:
        browser.open(report.page, width)
        assert browser.evaluate(CUT_TABLES) == [], width
    browser.print_to(tmp_path / "report.pdf")
    assert 10 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 25


@pytest.mark.parametrize("runs", [0, 1])
def test_a_report_of_next_to_nothing_is_legible(browser, census, tmp_path, runs):
    write(census.spool, *[record() for _ in range(runs)])
    census.ingest("--trust-user")
    report = Report(census, tmp_path / "report")
    check_page(browser, report.page)
    assert bool(report.figures) == bool(runs)


def test_every_query_draws_a_legible_plot(browser, synthetic, tmp_path):
    listed = synthetic.run("query", "--format", "csv").stdout.splitlines()[1:]
    variants = ["overview --by cluster", "trend --by quarter", "coverage --by user",
                "runtime --view comparison", "mpi-fraction --by app", "p2p --view modes",
                "collectives --by library", "message-sizes --view bins", "app-mix --view classes",
                "threads --view combinations", "features --view unused", "imbalance --by none"]
    plots = []
    for query in [line.split(",")[0] for line in listed] + variants:
        app = ["--app", "VASP"] if query == "scaling" else []
        app += ["--view", "tested"] if query == "slow-hosts" else []
        synthetic.run("query", *query.split(), *app, "--plot", tmp_path / "plot.svg")
        plots.append((tmp_path / "plot.svg").read_text())
        assert "<title>" in plots[-1] and "ynthetic" in plots[-1], query
    (tmp_path / "plots.html").write_text("<meta charset=utf-8>" + "".join(plots))
    browser.open(tmp_path / "plots.html", DESK)
    assert browser.evaluate(ILLEGIBLE) == []
