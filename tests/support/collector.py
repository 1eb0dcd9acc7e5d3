"""Runs the programs of tests/collector under the collector, and reads what it saw."""
import json
import re
import subprocess
import time
from collections import Counter, defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property

import pytest

from support.mpi import MPIS, build, collecting, execute, launch
from support.records import bin_low

PROGRAMS = "tests/collector/programs"
SHARED = ("-shared", "-fPIC")
TWO_NODES = ("-launcher", "fork", "-hosts", "127.0.0.1,localhost", "-ppn", "1")
WITH_PAPI = {"AP_EVENTS": "PAPI_TOT_CYC,perf::TASK-CLOCK"}  # also without hardware counters
UNAVAILABLE = 77  # a test program's exit code where the machine lacks what it needs
Calls = namedtuple("Calls", "calls sent received")

# For what does not depend on the MPI library, and for what needs one launcher or library.
any_mpi = pytest.mark.parametrize("mpi", MPIS[:1])
hydra = pytest.mark.parametrize("mpi", [name for name in MPIS if name != "openmpi"])
open_mpi = pytest.mark.parametrize("mpi", [name for name in MPIS if name == "openmpi"])


def program(mpi, name, *flags):
    return build(mpi, f"{PROGRAMS}/{name}", *flags)


def serial(name, *flags):
    """Builds a program or library that is not linked with MPI."""
    return program(MPIS[0], name, *flags, "-Wl,--as-needed")


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def exported_functions(library):
    symbols = (line.split() for line in output("nm", "-D", "--defined-only", library).splitlines())
    return {name for _, kind, name in symbols if kind in "TWi"}


def mpi_library(mpi):
    linked = output("ldd", program(mpi, "workload.c"))
    return re.search(r"libmpi(?:ch|_abi)?\.so\S* => (\S+)", linked)[1]


@cache
def mpi_functions(mpi):
    """The C functions that an MPI library exports."""
    return {name for name in exported_functions(mpi_library(mpi))
            if re.fullmatch(r"MPI_(T_|[A-Z])[a-z][a-z0-9_]*", name)}


def for_each_count_form(test):
    """Gives a test `suffix`: nothing, and `_c` where the library has large counts."""
    forms = [(mpi, suffix) for mpi in MPIS for suffix in ("", "_c")
             if mpi != "openmpi" or not suffix]
    return pytest.mark.parametrize("mpi, suffix", forms)(test)


def count_flags(suffix):
    return ["-DLARGE_COUNTS"] if suffix else []


def binned(sizes):
    return Counter(map(bin_low, sizes))


def read_records(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("**/*.mpicensus"))]


def calls_in(records, name):
    return sum(row["calls"] for record in records for row in record["functions"]
               if row["name"] == name)


class Observed:
    """One launch: how it ended, its records, and the views once those are ingested."""

    def __init__(self, census, done=None):
        self.done = done
        self.records = read_records(census.spool)
        self._census = census

    @property
    def record(self):
        (record,) = self.records
        return record

    @cached_property
    def census(self):
        self._census.ingest()
        return self._census

    def run(self, columns):
        """Of the only run."""
        row = self.census.row(f"SELECT {columns} FROM runs")
        return row if len(row) > 1 else row[0]

    @cached_property
    def calls(self):
        rows = self.census.rows("SELECT function, sum(calls), sum(bytes_sent), sum(bytes_received)"
                                " FROM calls GROUP BY function")
        return {name: Calls(*totals) for name, *totals in rows}

    @cached_property
    def sizes(self):
        """For each function, its messages by the lower end of their bin."""
        sizes = defaultdict(Counter)
        for name, low, messages in self.census.rows("SELECT function, low, messages FROM sizes"):
            sizes[name] += {low: messages}
        return sizes

    @cached_property
    def profiles(self):
        """For each profiled rank, its calls and bytes by function."""
        return {profile["rank"]: {name: Calls(calls, sent, received)
                                  for name, calls, _, sent, received in profile["functions"]}
                for record in self.records for profile in record["profiles"]}

    def stated(self, name, rank=None):
        """The sum of the program's own `name rank value` lines."""
        lines = re.findall(rf"^{name} (\d+) (\S+)$", self.done.stdout, re.MULTILINE)
        assert lines, self.done.stdout
        return sum(float(value) for who, value in lines if rank in (None, int(who)))

    def assert_moved(self, expected):
        """`expected` maps a function to its calls, bytes sent, bytes received and message sizes."""
        got = {name: (*self.calls.get(name, ()), dict(self.sizes[name])) for name in expected}
        wrong = [f"{name}: wanted {wanted}, got {got[name]}"
                 for name, (*totals, sizes) in expected.items()
                 if got[name] != (wanted := (*totals, dict(binned(sizes))))]
        assert not wrong, "\n".join(wrong)


def observe(census, mpi, *command, env=None, **options):
    done = launch(mpi, *command, cwd=census.folder, env=collecting(census.spool) | (env or {}),
                  **options)
    return Observed(census, done)


def observe_when(condition, census, mpi, *command, patience=30, **options):
    """Lets a program that waits for the file `go` go on once the spool's records satisfy."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(observe, census, mpi, *command, **options)
        deadline = time.monotonic() + patience
        while not (met := condition(read_records(census.spool))):
            if running.done() or time.monotonic() > deadline:
                break
            time.sleep(0.01)
        (census.folder / "go").touch()
        observed = running.result()
    assert met, f"the records never got there: {observed.records}"
    return observed


def behaviour(done):
    """The lines of several ranks come in any order."""
    return done.returncode, sorted(done.stdout.splitlines()), sorted(done.stderr.splitlines())


_bare_runs = {}


def unharmed(census, mpi, *command, env=None, behind=None, code=0, **options):
    """Runs a program without the collector and with it, and requires the same behaviour.

    With no `mpi` there is no launcher. `behind` is a library to preload in both runs.
    """
    def start(settings):
        if mpi:
            return launch(mpi, *command, cwd=census.folder, env=settings, code=code, **options)
        words = [f"{name}={value}" for name, value in settings.items()]
        return execute(["env", *words, *command], cwd=census.folder, code=code, **options)

    settings = collecting(census.spool) | (env or {})
    bare = {name: value for name, value in settings.items() if not name.startswith("AP_")}
    bare["LD_PRELOAD"] = behind or ""
    key = repr((mpi, command, bare, options))
    if key not in _bare_runs:
        _bare_runs[key] = behaviour(start(bare))
    done = start(settings | {"LD_PRELOAD": f"{settings['LD_PRELOAD']} {behind or ''}".strip()})
    assert behaviour(done) == _bare_runs[key], f"{behaviour(done)}, but bare: {_bare_runs[key]}"
    return Observed(census, done)


def with_private_mounts(script):
    """A prefix for a command, which runs `script` first in a mount namespace of their own."""
    prefix = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    return [*prefix, "sh", "-ec", f'{script}; exec "$@"', "sh"]


def restricted(restriction):
    """A prefix for a command, under which some system calls fail or stall."""
    prefix = [serial("restrict.c"), restriction]
    if subprocess.run([*prefix, "true"]).returncode == UNAVAILABLE:
        pytest.skip("needs seccomp")
    return prefix
