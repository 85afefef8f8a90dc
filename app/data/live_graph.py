"""A graph that takes edits, by row numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.arrays import Flags
from app.data.graph import WANTED, Graph
from app.data.patching import EDIT, Edits, edit_while_room

type Edit = tuple[int, int, int, int, int, float]  # the fields of EDIT


def grown[Value: np.generic](array: NDArray[Value], length: int) -> NDArray[Value]:
    """A copy with zeros after it, and enough to spare that growing stays linear."""
    larger = np.zeros((length + length // 4 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class LiveGraph:
    """Never writes to its base. `graph` is replaced whenever an array has to grow."""

    def __init__(self, base: Graph, catalogued: Flags, row_count: int) -> None:
        self.graph = base._replace(trend_edges=base.trend_edges.copy(), ledger=base.ledger.copy())
        self.catalogued = catalogued  # the item was described, so it exists without any action
        self._listable = base.listable
        self._grow_items(len(base.listable))
        self.fit(row_count, len(base.listable))

    @property
    def visitor(self) -> int:
        """A row for one answer's sake, to which no other links."""
        return len(self.graph.patches) - 1

    def fit(self, row_count: int, item_count: int) -> None:
        """Makes room for so many rows of any relation, and so many items."""
        if item_count > len(self.catalogued):
            self._grow_items(item_count)
        if item_count != len(self.graph.listable):  # lists would search any spare rows
            self.graph = self.graph._replace(listable=self._listable[:item_count])
        if row_count + 1 >= len(self.graph.patches):
            self.graph = self.graph._replace(
                patches=grown(self.graph.patches, row_count),
                patched=grown(self.graph.patched, row_count),
            )

    def edit(self, edits: Sequence[Edit] | Edits) -> None:
        pending = np.asarray(edits, EDIT)
        while True:
            graph = self.graph
            done = edit_while_room(graph, self.catalogued, pending)
            if done == len(pending):
                return
            pending, wanted = pending[done:], int(graph.ledger[WANTED])
            self.graph = graph._replace(
                patch_columns=grown(graph.patch_columns, wanted),
                patch_values=grown(graph.patch_values, wanted),
                patch_stamps=grown(graph.patch_stamps, wanted),
            )

    def clear_visitor(self) -> None:
        self.graph.patches[-1, :, 1] = 0

    def _grow_items(self, count: int) -> None:
        self.catalogued = grown(self.catalogued, count)
        self._listable = grown(self._listable, count)
        self.graph = self.graph._replace(
            listable=self._listable[:count],
            item_totals=grown(self.graph.item_totals, count),
            trend_counts=grown(self.graph.trend_counts, count),
        )
