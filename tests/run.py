"""Runs the unit test programs and then pytest, and ends with one line that counts them all.

usage: run.py [--unit PROGRAM]... [--parallel PATH]... PYTEST_ARGUMENT...

The tests under a --parallel path share the cores with each other, and then the others run alone.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def with_exit_code(counts: Counter[str], code: int) -> Counter[str]:
    """A runner that fails without naming a test still counts as a failure."""
    if code != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_unit(program: str, log: Path) -> Counter[str]:
    print(program, flush=True)
    log.write_text("")
    done = subprocess.run([program], env=os.environ | {"CK_TAP_LOG_FILE_NAME": str(log)})
    lines = log.read_text(errors="replace").splitlines()
    counts = Counter(passed=sum(line.startswith("ok ") for line in lines),
                     failed=sum(line.startswith("not ok ") for line in lines))
    return with_exit_code(counts, done.returncode)


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def run_pytest(arguments: list[str], log: Path) -> Counter[str]:
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", f"--junitxml={log}", *arguments])
    cases = ElementTree.parse(log).iter("testcase") if log.exists() else []
    return with_exit_code(Counter(outcome(case) for case in cases), done.returncode)


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--unit", action="append", default=[])
    parser.add_argument("--parallel", action="append", default=[])
    options, rest = parser.parse_known_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for program in options.unit:
            counts += run_unit(program, Path(folder, "unit.tap"))
        if options.parallel:
            # One more than there are cores, since many tests wait for a launcher or a daemon.
            count = min(len(os.sched_getaffinity(0)) + 1, 8)
            workers = [f"--numprocesses={count}", "--dist=loadfile"]
            counts += run_pytest(workers + options.parallel, Path(folder, "parallel.xml"))
        rest += [f"--ignore={path}" for path in options.parallel]
        counts += run_pytest(rest, Path(folder, "pytest.xml"))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
