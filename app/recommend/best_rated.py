"""The classic order, by predicted rating alone: only a scan of the eligible items is exact."""

import numpy as np

from app.arrays import Ints
from app.data.graph import RATED, Graph, row
from app.jit.borrowing import borrowed, whole
from app.jit.pinning import pinned
from app.rating.factors import FactorModel
from app.rating.foldin import user_vector
from app.rating.predict import level_margins, rate_vectors
from app.recommend.eligibility import Gate, is_eligible
from app.recommend.features.ratings import SolvedItems, current_vector
from app.recommend.tally import Heap, best_first, offer


@pinned
def scan_best_rated(
    model: FactorModel,
    graph: Graph,
    solved: SolvedItems,
    gate: Gate,
    user: int,
    members: Ints,
    page: Heap,
) -> int:
    """Scans the members of the gate's filter, or else the catalogue. Returns the page's length."""
    model, graph, solved, gate, page = borrowed((model, graph, solved, gate, page))
    factors, given = user_vector(model, graph, user), row(graph, RATED, user)[1]
    held, room, is_ordinal = whole(0), len(page.rows), len(model.levels) > 1
    bar = (np.float32(-np.inf), np.float32(-np.inf))
    for at in range(len(members) if len(gate.mask) else len(graph.listable)):
        item = whole(members[at]) if len(gate.mask) else at
        if not is_eligible(gate, item):
            continue
        vector = current_vector(model, graph, solved, item)
        if is_ordinal:
            lowest, highest = level_margins(model, factors, vector)
            if lowest < bar[0] and highest < bar[1]:
                continue  # less likely than the last one held to reach any level
        rating = np.float32(rate_vectors(model, graph, factors, given, item, vector)[0])
        held = offer(page, held, room, rating, item)
        if is_ordinal and held == room:
            worst = current_vector(model, graph, solved, whole(page.rows[0]))
            bar = level_margins(model, factors, worst)
    best_first(page, held)
    return held
