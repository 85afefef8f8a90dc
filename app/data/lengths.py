"""The extent of all rows of a relation at once."""

import numpy as np

from app.arrays import Longs
from app.data.graph import Graph


def snapshot_starts(graph: Graph, relation: np.int64) -> Longs:
    return graph.starts[graph.first_rows[relation] : graph.first_rows[relation + 1] + 1]


def row_lengths(graph: Graph, relation: np.int64, count: int) -> Longs:
    """As they stand now, for the first `count` rows of a live graph."""
    stored = np.diff(snapshot_starts(graph, relation))
    spans = graph.patches[:count, relation]
    return np.where(spans[:, 2] > 0, spans[:, 1], np.pad(stored, (0, count - len(stored))))
