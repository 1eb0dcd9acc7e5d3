"""What the demo left, after `old-system` built and ran it with an old compiler and libraries."""
import csv
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.census import tool
from support.paths import BUILD, TOOL

OLD = Path(os.environ["OLD_SYSTEM"])
WANTED = dict(re.findall(r"- ([\w-]+)=([\d.]+)", (OLD / "wanted.yml").read_text()))
DB = BUILD / "demo/census.db"
LAUNCHES = sorted((app, ranks) for ranks, app in
                  re.findall(r"(?m)^  -n (\d+) (\w+) .*: right", (BUILD / "demo.log").read_text()))


def output(*command, **env):
    return subprocess.run(command, env=os.environ | env, check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def rows(*arguments):
    return list(csv.reader(tool(*arguments, "--db", DB, "--format", "csv").stdout.splitlines()))[1:]


@pytest.mark.parametrize("program", [TOOL, BUILD / "examples/mpich/stencil"], ids=lambda p: p.name)
def test_the_programs_are_from_the_old_compiler_and_load_only_old_libraries(program):
    assert f" {WANTED['gcc_impl_linux-64']}.0" in output("readelf", "-p", ".comment", program)
    loaded = re.findall(r"(/\S+) \(0x", output(program, LD_TRACE_LOADED_OBJECTS="1"))
    assert f"libc-{WANTED['sysroot_linux-64']}.so" in {Path(path).resolve().name for path in loaded}
    assert [path for path in loaded if not Path(path).is_relative_to(OLD)] == []


def test_the_old_sqlite_answers():
    assert rows("sql", "SELECT sqlite_version()") == [[f"{WANTED['sqlite']}.0"]]


def test_every_launch_is_a_whole_run():
    runs = rows("sql", """SELECT app, ranks_recorded FROM runs
                          WHERE status = 'complete' AND mpi_fraction BETWEEN 0 AND 1""")
    assert LAUNCHES and sorted(map(tuple, runs)) == LAUNCHES


def test_every_query_runs():
    answers = {name: rows("query", name) for name, *_ in rows("query")}
    assert sorted(row[0] for row in answers["apps"]) == sorted({app for app, _ in LAUNCHES})


def test_the_report_names_every_application():
    page = (BUILD / "demo/report/index.html").read_text()
    assert [app for app, _ in LAUNCHES if app not in page] == []
