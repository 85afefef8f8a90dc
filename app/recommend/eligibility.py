"""The one gate that every listed item passes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags, Ints
from app.data.graph import ACTIONS, DISMISSED, RATED, Graph, entries
from app.jit.borrowing import small_step
from app.jit.pinning import pinned


class Filter(NamedTuple):
    """The items that a request admits."""

    mask: Flags  # per item; empty admits all
    members: Ints  # the same items, the most liked first


class Gate(NamedTuple):
    """An item is barred while its mark is at least `stamp`, so marks seldom need clearing."""

    listable: Flags
    mask: Flags
    marks: NDArray[np.int16]  # small, to stay cached
    stamp: int


@small_step
def is_eligible(gate: Gate, item: int) -> bool:
    row = np.uint32(item)
    if gate.marks[row] >= gate.stamp or not gate.listable[row]:
        return False
    return len(gate.mask) == 0 or (item < len(gate.mask) and bool(gate.mask[row]))


@small_step
def is_met(gate: Gate, item: int) -> bool:
    """Such items set no unit of a score. Others do, so that no score depends on the request."""
    return bool(gate.marks[np.uint32(item)] == gate.stamp)


@small_step
def take(gate: Gate, item: int) -> None:
    gate.marks[np.uint32(item)] = gate.stamp + 1


@pinned
def bar_items(graph: Graph, gate: Gate, user: int, repeats: bool, excluded: Ints) -> None:
    for item in excluded:
        take(gate, item)
    for relation in (RATED if repeats else ACTIONS, DISMISSED):
        for item in entries(graph, relation, user)[0]:
            gate.marks[np.uint32(item)] = gate.stamp
