"""`mpicensus run --check`."""
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.census import tool
from support.collector import any_mpi, hydra, open_mpi
from support.mpi import OPEN_MPI, execute
from support.paths import TOOL
from support.tracing import QUIET, prose, run, scenario

WORLD = "on MPI_COMM_WORLD"
ERRORS = {
    "order": f"The ranks disagree on which collective comes next, in collective 2 {WORLD} (call 1 "
             "of MPI_Bcast on rank 0): ranks 0 and 2: MPI_Bcast rank 1: MPI_Reduce Check 1 error",
    "missing": "ranks 0-1: MPI_Bcast rank 2: MPI_Finalize, with no such call before it Check 1 ",
    "root": "disagree on the root, in collective 2 on the communicator from call 1 of MPI_Comm_dup "
            "on rank 0 (call 2 of MPI_Bcast on rank 0): ranks 0-1: root 0 rank 2: root 1 Check 1 ",
    "operation": "ranks 0-1: MPI_SUM rank 2: MPI_MAX They disagree so in 3 collectives in all. "
                 "Check 1 error in 3 collectives",
    "amount": f"disagree on the amount of data, in collective 1 {WORLD} (call 1 of MPI_Bcast on "
              "rank 0): ranks 0-1: 8 bytes rank 2: 4 bytes Check 1 error",
    "uneven-amount": "rank 0: 4 bytes sent, and 16 expected ranks 1-2: 4 bytes sent, and 0 ",
    "unreceived": "Nobody received 1 message: rank 2 to rank 0: call 2 of MPI_Send, with tag 8 "
                  f"{WORLD} Check 1 error in 1 collective and 2 messages.",
    "deadlock": f"rank 0: in MPI_Send, for rank 1 to receive (call 1 of MPI_Send, with tag 5 "
                f"{WORLD}) rank 1: in MPI_Send, for rank 0 to receive (call 1 of MPI_Send, with "
                f"tag 5 {WORLD}) rank 2: in MPI_Barrier, for ranks 0-1 to join (MPI_Barrier, "
                f"collective 1 {WORLD}) This is a deadlock: rank 0 waits for rank 1, which waits "
                "for rank 0. Check 1 error",
    "listeners": f"rank 1: in MPI_Recv, for rank 0 to send (call 1 of MPI_Recv, with tag 4 "
                 f"{WORLD}) rank 2: outside MPI Check 1 error",
    "never-sent": f"rank 0: in MPI_Wait, for any rank to send (call 1 of MPI_Irecv, with tag 3 "
                  f"{WORLD}) rank 1: polling with MPI_Test, for rank 2 to send (call 1 of "
                  f"MPI_Irecv, with tag 3 {WORLD}) rank 2: outside MPI Check 1 error",
    "unseen-polls": "ranks 0-1: polling with MPI_Test, for rank 2 to send (call 1 of MPI_Irecv, "
                    f"with tag 3 {WORLD}) rank 2: outside MPI Check 1 error",
}


def check(folder, mpi, *program, **options):
    return prose(run(folder, mpi, ["--check"], *program, **options).stdout)


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_named(tmp_path, mpi, name):
    assert ERRORS[name] in check(tmp_path, mpi, *scenario(mpi, "wrong", name), ranks=3, code=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name, ranks, collectives, messages", [
    ("ring", 4, 0, 24), ("communicators", 4, 65, 4), ("threads", 2, 6, 30000),
    ("reused-handles", 1, 0, 60000), ("callback", 2, 0, 0), ("refused", 2, 2, 0),
    ("paused", 2, 3, 2)])
def test_a_correct_program_passes(tmp_path, mpi, name, ranks, collectives, messages):
    shown = check(tmp_path, mpi, *scenario(mpi, "correct", name), ranks=ranks)
    assert shown.endswith(f"No error in {collectives} collectives and {messages:,} messages.")


@hydra
def test_like_communicators_made_in_different_orders_are_told_apart(tmp_path, mpi):
    assert check(tmp_path, mpi, *scenario(mpi, "correct", "twins")).endswith(
        "No error in 3 collectives and 0 messages.")


@open_mpi
def test_calls_between_runs_are_said_to_be_left_out(tmp_path, mpi):
    over_loopback = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    shown = prose(run(tmp_path, mpi, ["--check", "--trace", "trace"],
                      *scenario(mpi, "correct", "spawn"), ranks=1, env=over_loopback).stdout)
    assert shown.count("No error") == 2 and shown.count("Some calls were not matched") == 3


@any_mpi
def test_the_exit_code_is_the_program_s_unless_the_check_has_not_passed(tmp_path, mpi):
    launch = f"mpiexec.{mpi} -n 2 {scenario(mpi, 'correct')[0]} out-of-order"
    done = execute([TOOL, "run", "--check", "sh", "-c", f"{launch} && {launch}; exit 3"],
                   cwd=tmp_path, env=QUIET, code=3)
    assert done.stdout.count("No error") == 2
    assert "no MPI run was recorded" in tool("run", "--check", "true", cwd=tmp_path, code=1).stderr


@any_mpi
def test_a_hung_run_is_explained_when_the_user_ends_it(tmp_path, mpi):
    command = [TOOL, "run", "--check", "--trace", "trace", f"mpiexec.{mpi}", "-n", "3",
               *scenario(mpi, "wrong", "deadlock")]
    with subprocess.Popen(command, cwd=tmp_path, text=True, stdout=subprocess.PIPE,
                          env={"PATH": "/usr/bin:/bin"} | OPEN_MPI | QUIET) as process:
        while process.poll() is None and len([*tmp_path.glob("trace/*.events")]) < 3:
            time.sleep(0.05)
        time.sleep(1.2)
        process.send_signal(signal.SIGTERM)
        shown = prose(process.communicate(timeout=60)[0])
    assert process.returncode == 1 and "This is a deadlock" in shown
    assert float(re.search(r"Trace >?([\d.]+)% of the traced time is waiting", shown)[1]) > 80


def test_lammps_and_hpcc_raise_no_alarm(tmp_path):
    shutil.copy("/usr/share/doc/hpcc/examples/_hpccinf.txt", tmp_path / "hpccinf.txt")
    grid = (tmp_path / "hpccinf.txt").read_text()
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"(?m)^2( +Ps)", r"1\1", grid))
    melt = Path("/usr/share/lammps/examples/melt/in.melt")
    for program in ["lmp", "-in", melt, "-log", "none", "-screen", "none"], ["hpcc"]:
        shown = check(tmp_path, "openmpi", *program, env={"OMP_NUM_THREADS": "1"})
        assert re.search(r"Check No error in [\d,]{3,} collectives and [\d,]{5,} messages\.$",
                         shown)
