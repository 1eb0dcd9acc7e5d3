"""Holds the function table against what each MPI library exports and declares."""
import re
import subprocess
from fnmatch import fnmatchcase

from support.paths import BUILD, COLLECTOR, ROOT

TABLE = ROOT / "collector/table"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def functions_of(library):
    rows = [line.split() for line in output("nm", "-D", "--defined-only", library).splitlines()]
    return {name for _, kind, name in rows if kind in "TW"}


def unwrapped_patterns():
    section = (TABLE / "functions.txt").read_text().split("[unwrapped]")[1]
    return [f"MPI_{name}" for name in section.split()]


def listed(macro):
    """The names of one kind in functions.def, and their numbers of arguments."""
    text = (BUILD / "gen/functions.def").read_text()
    rows = re.findall(rf"(?m)^{macro}\((\w+),.* (\d+)\)", text)
    return {name: int(count) for name, count in rows}


def prototypes(mpi):
    header = output(f"mpicc.{mpi}", "-E", "-P", "-x", "c", "-", input="#include <mpi.h>\n")
    return {name: [] if parameters.strip() == "void" else parameters.split(",")
            for name, parameters in re.findall(r"\bint\s+P(MPI_\w+)\s*\(([^()]*)\)", header)}


def kind(parameter):
    """A parameter's type without its name: "const int counts[]" gives "int*"."""
    base = re.match(r"\s*(?:const\s+)?(\w+)", parameter)[1]
    return base + ("*" if re.search(r"[*\[]", parameter) else "")


def test_every_function_of_the_library_is_counted_or_a_listed_look_up(mpi, tmp_path):
    program = tmp_path / "program"
    output(f"mpicc.{mpi}", "-x", "c", "-", "-o", program,
           input="#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n")
    library = re.search(r"libmpi(?:ch|_abi)?\.so\S* => (\S+)", output("ldd", program))[1]
    offered = functions_of(library)
    with_profiling_twin = {name for name in offered if name[:4] == "MPI_" and "P" + name in offered}
    assert len(with_profiling_twin) > 400
    left = with_profiling_twin - set(listed("FUNCTION")) - set(listed("FORWARDED"))
    patterns = unwrapped_patterns()
    assert {name for name in left if not any(fnmatchcase(name, p) for p in patterns)} == set()


def test_the_collector_exports_the_table_and_nothing_of_its_own():
    names = {*listed("FUNCTION"), *listed("FORWARDED")}
    assert functions_of(COLLECTOR) == names | {"P" + n for n in names} | {"__asan_default_options"}


def test_every_function_has_the_arguments_that_mpi_h_declares(mpi):
    counts = listed("FUNCTION") | listed("FORWARDED")
    del counts["MPI_Pcontrol"]  # it takes any number
    declared = {name: len(kinds) for name, kinds in prototypes(mpi).items() if name in counts}
    assert len(declared) > 300
    assert declared == {name: counts[name] for name in declared}


def test_every_argument_that_a_rule_reads_has_the_type_that_mpi_h_declares(mpi):
    source = (BUILD / "gen/wrappers.c").read_text()
    taken = dict(re.findall(r"static int (\w+)\((.*)route_arg via\)", source))
    declared, checked = prototypes(mpi), 0
    for name, wrapper in re.findall(r"\[ID_(\w+)\] = \(code\)(like_\w+)", source):
        for ours, theirs in zip(taken[wrapper].split(",")[:-1], declared.get(name, [])):
            if kind(ours) != "word":
                assert kind(ours) == kind(theirs), f"{name}: {ours} is declared as {theirs}"
                checked += 1
    assert checked > 400


def test_the_manual_lists_what_is_not_counted():
    manual = (ROOT / "docs/collector.md").read_text()
    section = manual.split("## Functions that are not counted")[1].split("\n## ")[0]
    named = set(re.findall(r"`(MPI_\S+?)`", section))
    assert named == {*unwrapped_patterns(), *listed("FORWARDED")}
