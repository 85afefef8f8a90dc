"""Who did what and when, as compiled code reads it.

A graph is a snapshot, which workers share, under a private patch of the rows written since. An
entry has a column, a value and a stamp: its time in microseconds, over seven bits for its kind.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Doubles, Flags, Floats, Ints, Longs
from app.jit.borrowing import small_step
from app.jit.compiled import inner
from app.jit.lanes import prefetch

# Relations. They are numpy integers because numba compiles a callee anew for each Python literal.
# Rating models store these numbers.
RATED = np.int64(0)  # user -> items, with ratings
RATERS = np.int64(1)  # item -> users, with ratings
TRUSTS = np.int64(2)  # user -> users, with weights
TRUSTED_BY = np.int64(3)  # user -> users, with weights
DISMISSED = np.int64(4)  # user -> items
CATEGORIES = np.int64(5)  # item -> categories
MEMBERS = np.int64(6)  # category -> items
BLOCKS = np.int64(7)  # user -> users
BLOCKED_BY = np.int64(8)  # user -> users
EVENTS = np.int64(9)  # user -> items, once for each day on which the pair had any
# An action sums up all that a user did with an item: a normalised rating, at the latest time, and
# of the kind RATING if there is one or else the pair's rarest type of event. Without a rating it
# is worth 1, and a step more for each further day with an event. These rows run from the oldest to
# the newest; all others are in order of column.
ACTIONS = np.int64(10)  # user -> items
ACTORS = np.int64(11)  # item -> users
RECENT = np.int64(12)  # row 0 -> the items of the site's latest actions, with their trend weights
RELATION_COUNT = 13

UNKNOWN = -1  # the row of an id that was never seen; it is empty in every relation
KIND_BITS = 7
KIND_MASK = (1 << KIND_BITS) - 1
RATING = 0  # as a kind; an event's kind is 1 + the row of its type
REPEAT_STEPS = 16  # which take an event from 1 to 2
DAY = 86_400_000_000
NEVER = -(1 << 62)
SHUFFLE = 2654435761  # orders the entries of one moment, so that ids never stand for recency
# Places in `Graph.ledger`: the patch's entries that are taken, and that an edit needs; how often
# the site's actions have changed, how many there are, and how many ratings.
# Then the site's half-likes by established accounts, and by new ones.
USED, WANTED, VERSION, ACTION_COUNT, RATING_COUNT, ESTABLISHED_LIKES, NEW_LIKES = range(7)


class Graph(NamedTuple):
    """Rows added after training lie past the end of a model's arrays: check before indexing."""

    first_rows: Longs  # where each relation begins in `starts`
    starts: Longs
    columns: Ints
    values: Floats
    stamps: Longs
    patches: Ints  # [row, relation] -> start, length and room in the patch; no room, no patch
    patched: NDArray[np.int16]  # per row, a bit for each such relation: small enough to stay cached
    patch_columns: Ints
    patch_values: Floats
    patch_stamps: Longs
    item_totals: Doubles  # the sum of each item's ratings
    listable: Flags  # per item: it exists and is available.
    trend_counts: Ints  # see `trends.py`
    trend_edges: Longs
    ledger: Longs
    origin: float  # see `likes.py`
    slope: float


@small_step
def is_patched(graph: Graph, relation: np.int64, index: int) -> bool:
    return 0 <= index < len(graph.patched) and graph.patched[np.uint64(index)] >> relation & 1 > 0


@small_step
def _extent(graph: Graph, relation: np.int64, index: int) -> tuple[bool, int, int]:
    """Whether the row is in the patch, and where it starts and stops."""
    if is_patched(graph, relation, index):
        start = graph.patches[index, relation, 0]
        return True, start + 0, start + graph.patches[index, relation, 1]
    stacked = graph.first_rows[relation] + index
    if index < 0 or stacked >= graph.first_rows[relation + 1]:
        return False, 0, 0
    return False, graph.starts[stacked], graph.starts[stacked + 1]


@small_step
def fetch_extent(graph: Graph, relation: np.int64, index: int) -> None:
    """Rows lie far apart in memory, so a loop asks for all before it reads the first."""
    prefetch(graph.patched, index)
    prefetch(graph.starts, graph.first_rows[relation] + index)


@inner
def row(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats]:
    """The columns and the values of one row as it stands now."""
    in_patch, start, stop = _extent(graph, relation, index)
    if in_patch:
        return graph.patch_columns[start:stop], graph.patch_values[start:stop]
    return graph.columns[start:stop], graph.values[start:stop]


@small_step
def entries(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats, Longs]:
    """For steps alone: a row's columns, values and stamps."""
    in_patch, start, stop = _extent(graph, relation, index)
    if in_patch:
        return (
            graph.patch_columns[start:stop],
            graph.patch_values[start:stop],
            graph.patch_stamps[start:stop],
        )
    return graph.columns[start:stop], graph.values[start:stop], graph.stamps[start:stop]


@small_step
def degree(graph: Graph, relation: np.int64, index: int) -> int:
    _, start, stop = _extent(graph, relation, index)
    return stop - start


@small_step
def _sort_key(relation: np.int64, column: int, stamp: int) -> tuple[int, int]:
    if relation >= ACTIONS:
        return stamp >> KIND_BITS, (column * SHUFFLE) & 0xFFFFFFFF
    return column + 0, (stamp >> KIND_BITS) // DAY if relation == EVENTS else 0


@small_step
def seek(
    columns: Ints, stamps: Longs, relation: np.int64, column: int, stamp: int
) -> tuple[int, bool]:
    """Where this entry belongs in a row, and whether one with the same key is there."""
    wanted, at, beyond = _sort_key(relation, column, stamp), 0, len(columns)
    while at < beyond:
        middle = (at + beyond) >> 1
        if _sort_key(relation, columns[middle], stamps[middle]) < wanted:
            at = middle + 1
        else:
            beyond = middle
    return at, at < len(columns) and _sort_key(relation, columns[at], stamps[at]) == wanted


@inner
def row_digest(graph: Graph, relation: np.int64, index: int) -> np.int64:
    """Tells whether a row still is what a model was trained on. An empty row gives 0."""
    columns, values = row(graph, relation, index)
    bits = values.view(np.int32)
    digest = np.int64(0)
    for entry in range(len(columns)):
        mixed = ((np.int64(columns[entry]) + 1) << 32) + bits[entry] + relation
        mixed *= -7046029254386353131
        digest += (mixed ^ (mixed >> 29)) * -4658895280553007687
    return digest
