"""A user's list of items."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import Graph
from app.jit.compiled import specialised
from app.rating.factors import FactorModel
from app.recommend.ranker import Ranker, approval_scale
from app.recommend.scoring import rank_items
from app.recommend.signals import SIGNAL_COUNT
from app.recommend.workspace import workspace

SHORTLIST_SIZE = 64
LONG_TAIL, LONG_TAIL_SIZE = 10_000, 96  # past this many items, the first guess misses more
NO_ROWS = np.empty(0, np.int32)


class Query(NamedTuple):
    count: int  # type: ignore[assignment]  # it hides tuple.count
    by_predicted_rating: bool = False
    novelty: float = 0.0  # 0 to 1: how far to lean to less popular items
    category: int = -1
    excluded: Ints = NO_ROWS
    candidates: Ints | None = None


class Ranked(NamedTuple):
    items: Ints
    scores: Floats
    predicted_ratings: Floats  # not clipped
    strategy: str


def recommend(ranker: Ranker, model: FactorModel, graph: Graph, user: int, query: Query) -> Ranked:
    items, numbers, is_known = rank(ranker, model, graph, user, query)
    if is_known:
        strategy = "predicted_rating" if query.by_predicted_rating else "personalized"
    else:
        strategy = "best_rated" if query.by_predicted_rating else "popular"
    return Ranked(items, numbers[0], numbers[1], strategy)


def rank(
    ranker: Ranker,
    model: FactorModel,
    graph: Graph,
    user: int,
    query: Query,
    seed: int = -1,
    oversampling: int = 2,
) -> tuple[Ints, Floats, bool]:
    """The best items; rows of their scores, predicted ratings and signals; if the user is known.

    A `seed` item takes the place of the user's history.
    """
    count, by_predicted_rating, novelty, category, excluded, candidates = query
    least = (
        LONG_TAIL_SIZE if oversampling > 1 and len(ranker.popular) > LONG_TAIL else SHORTLIST_SIZE
    )
    size = count + 1 if by_predicted_rating else max(least, oversampling * count)
    size = size if candidates is None else len(candidates)
    items, best = np.empty(size, np.int32), np.empty(count + 1, np.int32)
    numbers = np.zeros((2 if by_predicted_rating else 2 + SIGNAL_COUNT, size), np.float32)
    workspace.fit(graph)
    arguments = (
        ranker,
        model,
        graph,
        workspace.records,
        workspace.slots,
        *approval_scale(ranker, model.low, model.high),
        int(user),
        int(seed),
        by_predicted_rating,
        float(novelty),
        int(category),
        np.ascontiguousarray(excluded, np.int32),
        NO_ROWS if candidates is None else np.ascontiguousarray(candidates, np.int32),
        candidates is not None,
        items,
        numbers,
        best,
    )
    if workspace.ranker is not ranker:  # finding the build anew would cost a tenth of each list
        workspace.ranker, workspace.kernel = ranker, specialised(rank_items, arguments)
    found, is_known = workspace.kernel(*arguments)
    best = best[:found]
    return items.take(best), numbers.take(best, 1), is_known
