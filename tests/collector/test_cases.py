"""Known-answer programs that state in their comments how to run them and what the views must say.

    mpi: mpich            the libraries that it runs on, if not all
    env: NAME=VALUE       a setting for its ranks
    preload: RANK         only this rank of the two gets the collector
    exit: nonzero         it ends abnormally on purpose
    expect: SQL => ROW    the query's only row, as CSV
"""
import re

import pytest

from support.mpi import MPIS, build, execute
from support.paths import COLLECTOR, ROOT


def stated(case, key):
    return re.findall(rf"^\W*{key}: (.*)$", case.read_text(), re.MULTILINE)


CASES = [pytest.param(case, mpi, id=f"{case.stem}-{mpi}")
         for case in sorted((ROOT / "tests/collector/cases").glob("[a-z]*")) for mpi in MPIS
         if mpi in (stated(case, "mpi") or MPIS) and (mpi, case.suffix) != ("abi", ".f90")]


@pytest.mark.parametrize("case, mpi", CASES)
def test_case(census, case, mpi):
    parts = []
    for rank in "01":
        preload = COLLECTOR if rank in (stated(case, "preload") or "01") else ""
        parts += [":", "-n", 1, "env", f"LD_PRELOAD={preload}", f"AP_SPOOL={census.spool}",
                  *stated(case, "env"), build(mpi, case)]
    done = execute([f"mpiexec.{mpi}", *parts[1:]], cwd=census.folder, code=None)
    assert (done.returncode != 0) == bool(stated(case, "exit")), done.stderr
    census.ingest()
    expectations = [line.split(" => ") for line in stated(case, "expect")]
    assert expectations
    for sql, row in expectations:
        assert census.run("sql", "--format", "csv", sql).stdout.splitlines()[1:] == [row], sql
