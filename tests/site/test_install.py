"""Installing from the tarball and from a clone, and working on after the source is gone."""
import os
import shutil
import subprocess

import pytest

from support.mpi import build, launch
from support.paths import ROOT

CLEAN = {name: value for name, value in os.environ.items()
         if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD", "MPICENSUS_CONFIG")}


def run(*command, cwd=None, **env):
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=CLEAN | env, text=True,
                          capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_tarball(folder):
    tarball = run("make", "dist", f"BUILD={folder}", cwd=ROOT).strip()
    run("tar", "-xf", tarball, cwd=folder)
    return folder / os.path.basename(tarball).removesuffix(".tar.gz")


def from_clone(folder):
    run("git", "clone", "-q", ROOT, folder / "clone")
    return folder / "clone"


# Each builds for just one of the two libraries, as on a machine that has no other.
@pytest.mark.parametrize("fetch, mpi, other", [
    (from_tarball, "mpich", "openmpi"),
    pytest.param(from_clone, "openmpi", "mpich",
                 marks=pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a checkout")),
])
def test_an_installed_tree_works_alone_and_after_a_move(tmp_path, fetch, mpi, other):
    source, first, prefix = fetch(tmp_path), tmp_path / "first", tmp_path / "moved"
    run("make", f"-j{os.cpu_count()}", "install", f"PREFIX={first}", "CFLAGS=-O0",
        f"MPICC_{other}=", cwd=source)
    shutil.rmtree(source)
    assert [path.name for path in (first / "lib/mpicensus").iterdir()] == [f"{mpi}.so"]

    spool, db = tmp_path / "spool", tmp_path / "data/census.db"
    run(first / "bin/mpicensus", "init", "--account", "root", "--spool", spool, "--db", db)
    program = build(mpi, "tests/site/lopsided.c")
    launch(mpi, program, cwd=tmp_path, env={"LD_PRELOAD": first / "lib/libmpicensus.so"})

    first.rename(prefix)
    library = run(prefix / "libexec/mpicensus/task-prolog").splitlines()[0].split("=")[1]
    assert library == f"{prefix}/lib/libmpicensus.so"
    launch(mpi, program, cwd=tmp_path, env={"LD_PRELOAD": library, "AP_SPOOL": spool})

    def census(*arguments):
        return run(prefix / "bin/mpicensus", *arguments,
                   MPICENSUS_CONFIG=str(prefix / "etc/mpicensus/mpicensus.conf"))

    census("ingest", "--once")
    assert "\nMPI_Allreduce,40," in census("query", "collectives", "--format", "csv")
    census("report", "--out", tmp_path / "report")
    assert "lopsided" in (tmp_path / "report/index.html").read_text()
