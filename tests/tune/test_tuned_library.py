"""The real libraries under emitted files: the files are used, and all answers stay right."""
import json
import os
import re

import pytest

from support.mpi import MPIS, build
from support.tuning import NO_SHARED_BUFFERS, Emitted, cell, is_mpich_5, launch, results

# Every algorithm that `tune emit` may put in a rule.
SAFE = {
    "mpich": {
        "MPI_Allgather": "brucks nb recursive_doubling ring",
        "MPI_Allreduce": "nb smp recursive_doubling reduce_scatter_allgather",
        "MPI_Alltoall": "brucks nb pairwise scattered",
        "MPI_Barrier": "nb smp dissemination",
        "MPI_Bcast": "binomial nb smp scatter_recursive_doubling_allgather scatter_ring_allgather",
        "MPI_Reduce": "binomial nb smp reduce_scatter_gather"},
    "openmpi": {
        "MPI_Allreduce": "basic_linear recursive_doubling rabenseifner",
        "MPI_Barrier": "linear double_ring recursive_doubling bruck two_proc tree",
        "MPI_Bcast": "basic_linear chain pipeline binary_tree binomial knomial",
        "MPI_Reduce": "linear in-order_binary rabenseifner"}}
if is_mpich_5():
    SAFE["mpich"]["MPI_Allgather"] += " k_brucks recexch_doubling recexch_halving"
    SAFE["mpich"]["MPI_Allreduce"] += (" recursive_multiplying tree recexch ring"
                                       " k_reduce_scatter_allgather")
    SAFE["mpich"]["MPI_Alltoall"] += " k_brucks"
    SAFE["mpich"]["MPI_Barrier"] = "nb smp k_dissemination"
    SAFE["mpich"]["MPI_Bcast"] += " tree pipelined_tree"
# Every bin up to 16 KiB, so that the rules also catch the calls that the library makes itself.
SIZES = [1, *(size << power for power in range(13) for size in (2, 3))]
RANKS = [2, 3, 4, 5]
TWO_NODES = {"MPIR_CVAR_NUM_CLIQUES": 2}


def turns(mpi):
    return range(max(len(names.split()) for names in SAFE[mpi].values()))


def nth_algorithms(mpi, turn):
    return {function: names.split()[turn % len(names.split())]
            for function, names in SAFE[mpi].items()}


def conform(mpi, folder, env, *prefix, **options):
    return launch(mpi, *prefix, build(mpi, "tests/tune/conformance.c"), ranks=max(RANKS), env=env,
                  cwd=folder, **options)


# MPICH takes seconds for each launch, so most cases on two nodes are for `make check-long`.
@pytest.mark.parametrize("mpi, turn, layout", [
    *[(mpi, turn, {}) for mpi in MPIS for turn in turns(mpi)],
    *[(mpi, turn, TWO_NODES) for mpi in MPIS if mpi == "mpich"
      for turn in turns(mpi)[1:None if "TEST_EVERY_LAYOUT" in os.environ else 2]]])
def test_every_collective_is_right_under_every_algorithm(mpi, turn, layout, tmp_path):
    winners = nth_algorithms(mpi, turn)
    cells = [cell(function, size, ranks, {name: 0.5})
             for function, name in winners.items() for ranks in RANKS
             for size in (SIZES if function != "MPI_Barrier" else [0])]
    emitted = Emitted(tmp_path, results(mpi, cells))
    assert {(rule[0], rule[4]) for rule in emitted.rules} == set(winners.items())
    assert conform(mpi, tmp_path, emitted.env | layout).stdout.count("passed") == max(RANKS)


@pytest.mark.skipif("openmpi" not in MPIS, reason="needs Open MPI")
@pytest.mark.parametrize("collective, algorithm, symptom", [
    (2, 4, "WRONG non-commutative reduction"), (7, 8, "WRONG MPI_Bcast|a legal call failed"),
    (0, 0, "a legal call used a bad address")])
def test_withheld_rules_do_break_legal_calls(collective, algorithm, symptom, tmp_path):
    """The ranks write to a file, so nothing depends on how the launcher takes their end."""
    (tmp_path / "rules").write_text(f"1 {collective} 1 1 1 0 {algorithm} 0 0\n")
    conform("openmpi", tmp_path, {
        "OMPI_MCA_coll_tuned_use_dynamic_rules": 1,
        "OMPI_MCA_coll_tuned_dynamic_rules_filename": tmp_path / "rules"},
        "sh", "-c", 'exec "$0" >>said', code=None)
    assert re.search(symptom, (tmp_path / "said").read_text())


def witness(mpi, folder, ranks, sizes, env):
    return launch(mpi, build(mpi, "tests/tune/witness.c"), *sizes, ranks=ranks,
                  env=NO_SHARED_BUFFERS | env, cwd=folder).stdout.split()


def test_the_file_is_used_for_the_measured_sizes_only(mpi, tmp_path):
    """By default both ranks reduce; with these algorithms only the first does."""
    name = {"mpich": "smp", "openmpi": "basic_linear"}[mpi]
    emitted = Emitted(tmp_path, results(mpi, [
        cell("MPI_Allreduce", 100, 2, {name: 0.5}, sizes=[72, 96, 120])]))
    sizes = [71, 72, 100, 120, 121]
    assert witness(mpi, tmp_path, 2, sizes, {}) == ["11"] * 5
    assert witness(mpi, tmp_path, 2, sizes, emitted.env) == ["11", "10", "10", "10", "11"]
    assert witness(mpi, tmp_path, 3, sizes, emitted.env) == witness(mpi, tmp_path, 3, sizes, {})


@pytest.mark.skipif("mpich" not in MPIS, reason="needs MPICH")
def test_mpich_splits_by_node_where_there_is_no_rule(tmp_path):
    """Split by node, two ranks reduce. Whole, all four do."""
    emitted = Emitted(tmp_path, results("mpich", [
        cell("MPI_Allreduce", 64, 4, {"recursive_doubling": 0.5})]))
    ruled, other = witness("mpich", tmp_path, 4, [64, 128], emitted.env | TWO_NODES)
    assert (ruled, other.count("1")) == ("1111", 2)


@pytest.mark.skipif("mpich" not in MPIS, reason="needs MPICH")
def test_mpich_files_are_complete(tmp_path):
    emitted = Emitted(tmp_path, results("mpich", [cell("MPI_Bcast", 8, 2, {"nb": 0.5})]))
    assert len(json.loads(emitted.file.read_text())) == 44
