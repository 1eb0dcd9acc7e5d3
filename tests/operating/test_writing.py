"""A file that a command writes is on disk before it takes the old one's place."""
import itertools

import pytest

from support.ingesting import fault
from support.records import record, write


@pytest.mark.parametrize("command, name, steps", [
    ("query mpi-fraction --plot {}/plot.svg", "plot.svg", ["write", "sync", "rename"]),
    ("export runs --out {}", "runs.csv", ["sync", "rename"])])
def test_each_step_may_fail(census, command, name, steps):
    write(census.spool, record())
    census.ingest()
    file = census.folder / "out" / name
    file.parent.mkdir()
    kept_old = []
    for call in itertools.count(1):
        file.write_text("old")
        done = census.run(*command.format(file.parent).split(), env=fault("fail", call), code=None)
        assert list(file.parent.iterdir()) == [file]
        if "fault\n" not in done.stderr:
            break
        if f"cannot write {file}: Input/output error" in done.stderr:
            assert done.returncode == 1
            kept_old.append(file.read_text() == "old")
    assert done.returncode == 0 and file.read_text() != "old"
    # The last step syncs the folder, after the new file is in place.
    assert kept_old == [True] * len(steps) + [False]
