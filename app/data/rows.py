"""A graph's rows, as Python reads them."""

import numpy as np

from app.arrays import Floats, Ints, Longs
from app.data.graph import Graph


def read_entries(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats, Longs]:
    """Views of one row's columns, values and stamps, which the next edit may change."""
    if 0 <= index < len(graph.patches) and graph.patches[index, relation, 2] > 0:
        start, length, _ = graph.patches[index, relation].tolist()
        held = slice(start, start + length)
        return graph.patch_columns[held], graph.patch_values[held], graph.patch_stamps[held]
    starts = snapshot_starts(graph, relation)
    held = slice(*starts[index : index + 2]) if 0 <= index < len(starts) - 1 else slice(0)
    return graph.columns[held], graph.values[held], graph.stamps[held]


def read_row(graph: Graph, relation: np.int64, index: int) -> tuple[Ints, Floats]:
    return read_entries(graph, relation, index)[:2]


def snapshot_starts(graph: Graph, relation: np.int64) -> Longs:
    return graph.starts[graph.first_rows[relation] : graph.first_rows[relation + 1] + 1]


def row_lengths(graph: Graph, relation: np.int64, count: int) -> Longs:
    """As they stand now, for the first `count` rows of a live graph."""
    stored = np.diff(snapshot_starts(graph, relation))
    spans = graph.patches[:count, relation]
    return np.where(spans[:, 2] > 0, spans[:, 1], np.pad(stored, (0, count - len(stored))))
