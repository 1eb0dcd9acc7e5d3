"""The byte rule of every collective, in every form, worked out here from the MPI standard."""
from collections import namedtuple

import pytest

from support.collector import (Calls, count_flags, for_each_count_form, mpi_functions, observe,
                               program)

# The sizes of programs/collectives.c, in bytes.
UNIT = 8
BLOCK = 5 * UNIT
OWN = [units * UNIT for units in (2, 0, 7, 1, 4)]

# What one call does on one rank: bytes, and the sizes of its histogram entries.
Part = namedtuple("Part", "sent received entries")
IDLE = Part(0, 0, [])


def regular(sent, received):
    return Part(sent * BLOCK, received * BLOCK, [BLOCK])


def varying(blocks, received):
    return Part(sum(blocks), sum(received), [size for size in blocks if size])


def between(sender, receiver):
    return UNIT * ((2 * sender + 3 * receiver) % 5)


def between_in_place(sender, receiver):
    return UNIT * ((sender + receiver) % 4)


def rooted(rank, is_root, served):
    """The root serves the ranks in `served`, which include itself only within one group."""
    is_served, as_root = rank in served, served if is_root else []
    own, of_all = [OWN[rank]] * is_served, [OWN[peer] for peer in as_root]
    parts = {
        "Bcast": regular(is_root, not is_root),
        "Reduce": regular(is_served, is_root),
        "Gather": regular(is_served, len(as_root)),
        "Scatter": regular(len(as_root), is_served),
        "Gatherv": varying(own, of_all),
        "Scatterv": varying(of_all, own),
    }
    return parts if is_root or is_served else dict.fromkeys(parts, IDLE)


def exchanges(rank, sources, targets, size=between):
    each_to_each = varying([size(rank, peer) for peer in targets],
                           [size(peer, rank) for peer in sources])
    return {
        "Allgather": regular(1, len(sources)),
        "Allgatherv": varying([OWN[rank]], [OWN[peer] for peer in sources]),
        "Alltoall": regular(len(targets), len(sources)),
        "Alltoallv": each_to_each,
        "Alltoallw": each_to_each,
    }


def one_group(rank, size=between):
    everyone = range(3)
    return rooted(rank, rank == 2, everyone) | exchanges(rank, everyone, everyone, size) | {
        "Barrier": Part(0, 0, [0]),
        "Allreduce": regular(1, 1),
        "Scan": regular(1, 1),
        "Exscan": regular(1, rank > 0),
        "Reduce_scatter_block": regular(3, 1),
        "Reduce_scatter": varying(OWN[:3], [OWN[rank]]),
    }


def two_groups(rank):
    first, second = [0, 1], [2, 3, 4]
    remote, block, shares = (second, 24, [8, 40]) if rank in first else (first, 16, [16, 8, 24])
    place = rank if rank in first else rank - len(first)
    return rooted(rank, rank == 0, second) | exchanges(rank, remote, remote) | {
        "Barrier": Part(0, 0, [0]),
        "Allreduce": regular(1, 1),
        "Reduce_scatter_block": Part(len(shares) * block, block, [block]),
        "Reduce_scatter": varying(shares, [shares[place]]),
    }


def neighbourhood(*edges):
    def parts(rank):
        sources = [sender for sender, receiver in edges if receiver == rank]
        targets = [receiver for sender, receiver in edges if sender == rank]
        return {f"Neighbor_{name.lower()}": part
                for name, part in exchanges(rank, sources, targets).items()}
    return parts


SCENARIOS = {
    "one-group": (3, one_group),
    "in-place": (3, lambda rank: one_group(rank, between_in_place)),
    "two-groups": (5, two_groups),
    "line": (3, neighbourhood((0, 1), (1, 0), (1, 2), (2, 1))),
    "star": (3, neighbourhood((0, 1), (1, 0), (0, 2), (2, 0))),
    "one-way": (3, neighbourhood((0, 1), (0, 2), (1, 2), (2, 0))),
}


def in_every_form(parts, suffix, starts):
    """From each collective's part in one call to each function's part in the program."""
    functions = {}
    for name, part in parts.items():
        ending = "" if name == "Barrier" else suffix
        functions[f"MPI_{name}{ending}"] = functions[f"MPI_I{name.lower()}{ending}"] = part
        if starts:
            times = 1 if name == "Scatter" else starts
            functions[f"MPI_{name}_init{ending}"] = Part(*(times * value for value in part))
    return functions


@for_each_count_form
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_bytes_and_sizes(census, mpi, suffix, scenario):
    ranks, parts_of = SCENARIOS[scenario]
    persistent = "MPI_Allreduce_init" in mpi_functions(mpi)
    flags = count_flags(suffix) + ["-DPERSISTENT"] * persistent
    seen = observe(census, mpi, program(mpi, "collectives.c", *flags), scenario, ranks=ranks)

    starts = persistent * (1 if scenario == "two-groups" else 2)
    by_rank = [in_every_form(parts_of(rank), suffix, starts) for rank in range(ranks)]
    seen.assert_moved({name: (ranks, sum(parts[name].sent for parts in by_rank),
                              sum(parts[name].received for parts in by_rank),
                              [size for parts in by_rank for size in parts[name].entries])
                       for name in by_rank[0]})
    assert {name for name, in census.rows("SELECT function FROM calls WHERE class = 'collective'")
            } == set(by_rank[0])
    assert seen.calls["MPI_Wait"][1:] == (0, 0)
    assert len(seen.profiles) >= 3
    for rank, profile in seen.profiles.items():
        assert {name: profile[name] for name in by_rank[rank]} == {
            name: Calls(1, part.sent, part.received) for name, part in by_rank[rank].items()}, rank
    if scenario != "two-groups":
        assert census.rows("SELECT DISTINCT comm_low, comm_high FROM sizes") == [(3, 3)]
