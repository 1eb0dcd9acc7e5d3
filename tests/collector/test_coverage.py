"""Every function that an MPI library exports is wrapped and counted, or documented as left out."""
import re
from fnmatch import fnmatch

from support.collector import exported_functions, mpi_functions, output, program, unharmed
from support.paths import COLLECTOR, ROOT

# With null arguments these end the process, or change what the other calls do.
ENDS_OR_STARTS = ["MPI_Abort", "MPI_Init", "MPI_Init_thread", "MPI_Session_init", "MPI_Finalize",
                  "MPI_Pcontrol"]
FATAL_IN_OPEN_MPI = ["MPI_Mrecv", "MPI_Imrecv"]


def matching(names, patterns):
    return {name for name in names if any(fnmatch(name, pattern) for pattern in patterns)}


def documented_as_unwrapped():
    manual = (ROOT / "docs/collector.md").read_text()
    (section,) = re.findall(r"^#+ [^\n]*not (?:wrapped|counted)\n(.*?)(?=^#|\Z)", manual,
                            re.MULTILINE | re.DOTALL | re.IGNORECASE)
    return re.findall(r"`(MPI_[\w*]+)`", section)


def counted(mpi):
    return mpi_functions(mpi) - matching(mpi_functions(mpi), documented_as_unwrapped())


def test_both_names_of_every_function_are_exported(mpi):
    assert len(counted(mpi)) > 250
    wanted = {prefix + name for name in counted(mpi) for prefix in ("", "P")}
    assert wanted - exported_functions(COLLECTOR) == set()


def test_nothing_else_is_exported():
    symbols = output("nm", "-D", "--defined-only", COLLECTOR).splitlines()
    names = {line.split()[-1] for line in symbols}
    assert names - matching(names, ["MPI_*", "PMPI_*"]) == {"__asan_default_options"}


def test_only_libc_is_needed():
    assert re.findall(r"NEEDED\s+(\S+)", output("objdump", "-p", COLLECTOR)) == ["libc.so.6"]


def test_no_version_of_libc_is_needed():
    for library in COLLECTOR, *COLLECTOR.parent.glob("mpicensus/*.so"):
        assert "GLIBC" not in output("objdump", "-pT", library)


def test_every_function_counts_a_failed_call_and_returns_its_error(census, mpi):
    names = sorted(counted(mpi) - {*ENDS_OR_STARTS, *FATAL_IN_OPEN_MPI * (mpi == "openmpi")})
    seen = unharmed(census, mpi, program(mpi, "null_arguments.c"), *names, ranks=1)
    also_used = {"MPI_Comm_set_errhandler", "MPI_Error_class"}
    seen.assert_moved(dict.fromkeys(set(names) - also_used, (1, 0, 0, ())))
