"""Editing a graph. A row is copied into the patch when it is first written to."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from app.arrays import Doubles, Flags, Floats, Ints
from app.data.graph import RATERS, Graph, row
from app.jit.compiled import kernel

Value = TypeVar("Value", bound=np.generic)

REMOVE = float("nan")  # as an edit's value
Edit = tuple[int, int, int, float]  # relation, row, column, value


def grown[Value: np.generic](array: NDArray[Value], length: int) -> NDArray[Value]:
    """A copy with zeros after it, and enough to spare that growing stays linear."""
    larger = np.zeros((length + length // 4 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def apply_edits(graph: Graph, catalogued: Flags, used: int, edits: list[Edit]) -> tuple[Graph, int]:
    """`used` counts the patch's taken entries. Returns the graph to use next, and that count."""
    pending = np.array(edits, np.float64).reshape(-1, 4)
    while True:
        done, used, wanted = _edit_while_room(graph, catalogued, used, pending)
        if done == len(pending):
            return graph, used
        pending = pending[done:]
        graph = graph._replace(
            patch_columns=grown(graph.patch_columns, wanted),
            patch_values=grown(graph.patch_values, wanted),
        )


@kernel
def read_row(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats]:
    return row(graph, relation, index)


@kernel
def _edit_while_room(
    graph: Graph, catalogued: Flags, used: int, edits: Doubles
) -> tuple[int, int, int]:
    columns, values = graph.patch_columns, graph.patch_values
    for position in range(len(edits)):
        relation, index = np.int64(edits[position, 0]), int(edits[position, 1])
        column, value = int(edits[position, 2]), np.float32(edits[position, 3])
        span = graph.patches[index, relation]
        if span[1] == span[2]:
            old_columns, old_values = row(graph, relation, index)
            room = len(old_columns) + len(old_columns) // 2 + 4
            if used + room > len(columns):
                return position, used, used + room
            for entry in range(len(old_columns)):
                columns[used + entry], values[used + entry] = old_columns[entry], old_values[entry]
            span[0], span[1], span[2] = used, len(old_columns), room
            used += room

        end = int(span[0] + span[1])
        at, beyond = int(span[0]), end
        while at < beyond:
            middle = (at + beyond) // 2
            if columns[middle] < column:
                at = middle + 1
            else:
                beyond = middle
        present = at < end and columns[at] == column
        gain = -float(values[at]) if present else 0.0
        if not np.isnan(value):
            if not present:
                for entry in range(end, at, -1):
                    columns[entry], values[entry] = columns[entry - 1], values[entry - 1]
                span[1] += 1
            columns[at], values[at] = column, value
            gain += float(value)
        elif present:
            for entry in range(at, end - 1):
                columns[entry], values[entry] = columns[entry + 1], values[entry + 1]
            span[1] -= 1

        if relation == RATERS:
            graph.item_totals[index] += gain
            if not catalogued[index]:
                graph.listable[index] = span[1] > 0
    return len(edits), used, used
