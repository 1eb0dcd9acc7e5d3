"""Each MPI library, launcher and scheduler is known by its right name."""
import re
import shutil

import pytest

from support.collector import SHARED, any_mpi, observe, output, program
from support.mpi import MPIS, OPEN_MPI

NAMES = {"openmpi": "Open MPI", "intel": "Intel MPI", "mvapich": "MVAPICH"}


def library_of(seen):
    return seen.record["mpi"]["library"], seen.record["mpi"]["version"]


def with_vendor_mpi(census, mpi, **env):
    layer = program(mpi, "vendor_mpi.c", *SHARED)
    return observe(census, mpi, program(mpi, "workload.c", "-Wl,--no-as-needed", layer), env=env)


def test_the_library_and_its_version(census, mpi):
    name, version = library_of(observe(census, mpi, program(mpi, "workload.c")))
    assert name == NAMES.get(mpi, "MPICH")
    # MVAPICH's launcher gives the version of the MPICH that it is built on.
    command = ["mpichversion.mvapich"] if mpi == "mvapich" else [f"mpiexec.{mpi}", "--version"]
    assert version in output(*command).split()


@any_mpi
@pytest.mark.parametrize("banner, name, version", [
    ("MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)\nMPI BUILD INFO : Sun",
     "Cray MPICH", "8.1.25.17"),
    ("Intel(R) MPI Library 2021.17 for Linux* OS\n", "Intel MPI", "2021.17"),
    ("MVAPICH2 Version      :\t2.3.7\n", "MVAPICH2", "2.3.7"),
    ("Open MPI v6.0.0, package: Open MPI Distribution, ident: 6.0.0", "Open MPI", "6.0.0"),
    ("FUJITSU MPI Library 4.0.0 (4.0.1fj4.0.0)", "FUJITSU MPI Library", "4.0.0"),
], ids=["cray", "intel", "mvapich2", "open-mpi-6", "unknown"])
def test_the_banners_of_other_libraries(census, mpi, banner, name, version):
    assert library_of(with_vendor_mpi(census, mpi, BANNER=banner)) == (name, version)


@pytest.mark.parametrize("mpi", [name for name in MPIS if name == "mpich"])
def test_a_library_with_one_of_crays_file_names(census, mpi):
    """Cray names the file after the compiler. The program loads this copy in place of MPICH's."""
    workload = program(mpi, "workload.c")
    real = re.search(r"libmpi(?:ch)?\.so\S* => (\S+)", output("ldd", workload))[1]
    copy = shutil.copy(real, census.folder / "libmpi_gnu_123.so.12")
    seen = observe(census, mpi, "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {copy}" exec "$0"', workload,
                   env={"LD_LIBRARY_PATH": real.rpartition("/")[0], "LD_DEBUG": "files"})
    assert f"calling init: {copy}" in seen.done.stderr
    assert f"calling init: {real}" not in seen.done.stderr
    assert seen.run("status") == "complete" and seen.calls["MPI_Allreduce"].calls == 10


def test_what_the_launcher_or_the_library_sets_is_not_the_users_tuning(census, mpi):
    theirs = {"I_MPI_PIN_DOMAIN": "core"}
    script = 'unset $(env | grep -oE "^(UCX|FI)_\\w+"); exec "$0"'  # the matrix sets some
    seen = observe(census, mpi, "sh", "-c", script, program(mpi, "workload.c"), env=theirs)
    assert {name: value for name, value in seen.record["settings"].items()
            if name not in OPEN_MPI} == theirs


@any_mpi
def test_a_variable_that_mpi_init_sets_is_not_the_users_tuning(census, mpi):
    seen = with_vendor_mpi(census, mpi, BANNER="", FI_GIVEN="user")
    assert seen.done.stdout.split() == ["library"] * 2
    assert seen.record["settings"]["FI_GIVEN"] == "user"
    assert "FI_ADDED" not in seen.record["settings"]


@any_mpi
@pytest.mark.parametrize("env, job", [
    ({"JOB_ID": "ƒA"}, ("ƒA", None)),
    ({"ENCLOSING_ID": "ƒA"}, ("ƒA", None)),
    ({"JOB_ID": "ƒB", "ENCLOSING_ID": "ƒA"}, ("ƒA", "ƒB")),
    ({"JOB_ID": "ƒC", "ENCLOSING_ID": "ƒB", "JOB_ID_PATH": "/ƒA/ƒB/ƒC"}, ("ƒA", "ƒC")),
], ids=["run", "mpiexec-in-batch", "run-in-batch", "nested"])
def test_under_flux_the_job_is_the_outermost(census, mpi, env, job):
    seen = observe(census, mpi, program(mpi, "workload.c"),
                   env={f"FLUX_{name}": value for name, value in env.items()})
    assert (seen.run("job_id"), seen.record["job"].get("step")) == job
