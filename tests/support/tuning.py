"""Profiles and results for the tuning tests. All their traffic and timings are made up."""
import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support import mpi as launcher
from support.census import tool
from support.paths import BUILD

YEAR_SECONDS = 31557600
ROUNDS = 36
LIBRARIES = {"mpich": "MPICH", "openmpi": "Open MPI"}
FUNCTIONS = ["MPI_Allgather", "MPI_Allreduce", "MPI_Alltoall", "MPI_Barrier", "MPI_Bcast",
             "MPI_Reduce"]
# After a few calls, MPICH 5's default on one node reduces in shared buffers, on one rank. Tests
# that tell algorithms apart by the ranks that reduce turn this off.
NO_SHARED_BUFFERS = {"MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD": 1 << 30}


def bin_of(size):
    power = 1 << max(size.bit_length() - 1, 0)
    return (size, size) if size in (0, power) else (power + 1, 2 * power - 1)


def key(function, size, ranks):
    return dict(zip(("function", "low", "high", "comm_low", "comm_high"),
                    (function, *bin_of(size), *bin_of(ranks))))


@cache
def version_of(mpi):
    """By the library's own tools."""
    if mpi == "mpich":
        return subprocess.check_output(["mpichversion", "--version"], text=True).split()[2]
    return subprocess.check_output(["ompi_info", "--version"], text=True).split()[2].lstrip("v")


def is_mpich_5():
    return "mpich" in launcher.MPIS and version_of("mpich").startswith("5.")


def profile(mpi, cells, bounds=(), p2p=()):
    """Cells are (function, bytes, ranks), and p2p is (bytes, messages)."""
    library = {"library": LIBRARIES[mpi], "library_version": version_of(mpi)}

    def ranking(chosen):
        return {"core_hours": 100 * len(chosen), "all_cells": len(chosen),
                "cells": [key(*cell) | library | {"messages": 1000, "core_hours": 100}
                          for cell in chosen]}

    return {"format": "mpicensus-profile", "version": 1, "synthetic": True, "from": 0,
            "to": YEAR_SECONDS, "runs": 1, "core_hours": 10000, "share": 0.9, "features": [],
            "libraries": [{"name": LIBRARIES[mpi], "version": version_of(mpi), "runs": 1,
                           "core_hours": 10000}],
            "transfer": ranking(cells), "upper_bounds": ranking(bounds),
            "p2p": [library | {"low": bin_of(size)[0], "high": bin_of(size)[1], "messages": count}
                    for size, count in p2p]}


def save(path, document):
    path.write_text(json.dumps(document))
    return path


def launch(mpi, *program, ranks=2, env=None, preload=(), **options):
    """More than two ranks give up their core when idle, since they may outnumber the cores."""
    if mpi == "mpich" and ranks > 2:
        preload = (*preload, launcher.build(mpi, "tests/tune/yield.c", "-shared", "-fPIC"))
    settings = {"OMPI_MCA_mpi_yield_when_idle": int(ranks > 2),
                "LD_PRELOAD": ":".join(map(str, preload))}
    binding = ("-bind-to", "core") if mpi == "mpich" and ranks == 2 else ()
    return launcher.launch(mpi, *program, ranks=ranks, env=settings | (env or {}),
                           launcher=binding, **options)


def replay(mpi, *arguments, **options):
    return launch(mpi, BUILD / f"bin/mpicensus-replay-{mpi}", *arguments, **options)


@cache
def real_header(mpi):
    """The results of a real replay of no cells, which identify this machine's library."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        replay(mpi, save(folder / "profile", profile(mpi, [])), "--out", "results", ranks=1,
               cwd=folder)
        return json.loads((folder / "results").read_text())


def point(size, times):
    """`times` gives each algorithm's time, or its time in each round, where the default has 1."""
    def timing(name, relative):
        rounds = relative if isinstance(relative, list) else [relative] * ROUNDS
        return {"algorithm": name, "allowance": 0, "seconds": [1e-5 * time for time in rounds]}

    timings = [timing(name, time) for name, time in times.items()]
    default = timing("default", [1] * len(timings[0]["seconds"]))
    return {"bytes": size, "calls": 1, "tight": True, "timings": [default, *timings]}


def cell(function, size, ranks, times, sizes=None, **members):
    """A cell with a trial for each of `ranks`, which share a bin. It spans the bin of `size`."""
    ranks = ranks if isinstance(ranks, list) else [ranks]
    points = [point(each, times) for each in sizes or sorted(set(bin_of(size)))]
    return key(function, size, ranks[0]) | {
        "core_hours": 100, "bound_core_hours": 0,
        "trials": [{"ranks": each, "nodes": 1, "points": points} for each in ranks]} | members


def results(mpi, cells, **members):
    return real_header(mpi) | {"made_up": True, "ranks": 1024, "cells": cells} | members


class Emitted:
    """Runs `tune emit` on results, in a folder."""

    def __init__(self, folder, document, *options, code=0):
        self.file = folder / "tuning"
        done = tool("tune", "emit", save(folder / "results.json", document), "--out", "tuning",
                    *options, cwd=folder, code=code)
        self.text = " ".join((done.stdout + done.stderr).split())
        lines = done.stdout.splitlines()
        self.env = dict(line.removeprefix("export ").split("=", 1)
                        for line in lines if line.startswith("export "))
        rows = [line.replace(",", "").split() for line in lines if line.startswith("MPI_")]
        self.rules = [(row[0], int(row[1]), int(row[2]), int(row[3]), row[4])
                      for row in rows if row[1].isdigit()]
