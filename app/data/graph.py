"""Who rated, trusts and dismissed what, as compiled code reads it.

A graph is a snapshot, which workers share, under a private patch of the rows written since.
"""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Flags, Floats, Ints, Longs
from app.jit.compiled import inner

# Relations. They are numpy integers because numba compiles a callee anew for each Python literal.
RATED = np.int64(0)  # user -> items, with ratings
RATERS = np.int64(1)  # item -> users, with ratings
TRUSTS = np.int64(2)  # user -> users, with weights
TRUSTED_BY = np.int64(3)  # user -> users, with weights
DISMISSED = np.int64(4)  # user -> items
CATEGORIES = np.int64(5)  # item -> categories
MEMBERS = np.int64(6)  # category -> items
RELATION_COUNT = 7

UNKNOWN = -1  # the row of an id that was never seen; it is empty in every relation


class Graph(NamedTuple):
    """Rows added after training lie past the end of a model's arrays: check before indexing."""

    first_rows: Longs  # where each relation begins in `starts`
    starts: Longs
    columns: Ints
    values: Floats
    patches: Ints  # [row, relation] -> start, length and room in the patch; no room, no patch
    patch_columns: Ints
    patch_values: Floats
    item_totals: Doubles  # the sum of each item's ratings
    listable: Flags  # per item: it exists and is available.


@inner
def row(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats]:
    """The columns, ascending, and the values of one row as it stands now."""
    if 0 <= index < len(graph.patches) and graph.patches[index, relation, 2] > 0:
        start = graph.patches[index, relation, 0]
        stop = start + graph.patches[index, relation, 1]
        return graph.patch_columns[start:stop], graph.patch_values[start:stop]
    stacked = graph.first_rows[relation] + index
    if index < 0 or stacked >= graph.first_rows[relation + 1]:
        return graph.columns[:0], graph.values[:0]
    first, last = graph.starts[stacked], graph.starts[stacked + 1]
    return graph.columns[first:last], graph.values[first:last]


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
