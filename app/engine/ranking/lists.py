"""A first ranker: popularity, the predicted rating and what trusted people liked."""

from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.compiled import kernel
from app.engine.factors import FactorModel
from app.engine.foldin import item_vector, user_vector
from app.engine.graph import DISMISSED, MEMBERS, RATED, RATERS, TRUSTS, Graph, row
from app.engine.predict import expected_rating
from app.engine.ranking.ranker import Ranker

NO_ROWS = np.empty(0, np.int32)


class Query(NamedTuple):
    count: int  # type: ignore[assignment]
    by_predicted_rating: bool = False
    novelty: float = 0.0
    category: int = -1
    excluded: Ints = NO_ROWS
    candidates: Ints | None = None


class Ranked(NamedTuple):
    items: Ints
    scores: Floats
    predicted_ratings: Floats
    strategy: str


class Reason(NamedTuple):
    kind: str
    weight: float
    items: Ints
    users: Ints


@kernel
def _row(graph: Graph, relation: np.int64, index: int) -> Ints:
    return row(graph, relation, index)[0]


@kernel
def _describe(model: FactorModel, graph: Graph, user: int) -> Floats:
    taste = user_vector(model, graph, user)
    signals = np.zeros((len(graph.listable), 3), np.float32)
    for item in range(len(signals)):
        if graph.listable[item]:
            signals[item, 0] = expected_rating(model, taste, item_vector(model, graph, item))
            signals[item, 1] = np.log1p(len(row(graph, RATERS, item)[0]))
    for trustee in row(graph, TRUSTS, user)[0]:
        items, ratings = row(graph, RATED, np.int64(trustee))
        for entry in range(len(items)):
            signals[items[entry], 2] += ratings[entry] >= model.mean
    return signals


def recommend(ranker: Ranker, model: FactorModel, graph: Graph, user: int, query: Query) -> Ranked:
    signals = _describe(model, graph, user)
    blend = ranker.blend * np.array([1, 1 - query.novelty, 1], np.float32)
    scores = signals[:, 0] if query.by_predicted_rating else signals @ blend
    items = np.flatnonzero(graph.listable).astype(np.int32)
    rated = _row(graph, RATED, user)
    for barred in (rated, _row(graph, DISMISSED, user), query.excluded):
        items = items[~np.isin(items, barred)]
    if query.category >= 0:
        items = items[np.isin(items, _row(graph, MEMBERS, query.category))]
    if query.candidates is not None:
        items = items[np.isin(items, query.candidates)]
    items = items[np.argsort(-scores[items], kind="stable")[: query.count]]
    known = len(rated) or len(_row(graph, TRUSTS, user))
    return Ranked(items, scores[items], signals[items, 0], "personalized" if known else "popular")


def explain(
    ranker: Ranker, model: FactorModel, graph: Graph, user: int, items: Ints
) -> list[list[Reason]]:
    signals = _describe(model, graph, user)
    return [[Reason("popularity", float(signals[item, 1]), NO_ROWS, NO_ROWS)] for item in items]


def similar_items(
    ranker: Ranker, model: FactorModel, graph: Graph, item: int, count: int
) -> tuple[Ints, Floats]:
    ranked = recommend(ranker, model, graph, -1, Query(count, excluded=np.array([item], np.int32)))
    return ranked.items, ranked.scores


def similar_users(
    ranker: Ranker, model: FactorModel, graph: Graph, user: int, count: int
) -> tuple[Ints, Floats]:
    met = [_row(graph, RATERS, int(item)) for item in _row(graph, RATED, user)]
    users, shared = np.unique(np.concatenate([NO_ROWS, *met]), return_counts=True)
    order = np.argsort(-shared, kind="stable")
    order = order[~np.isin(users[order], [user, *_row(graph, TRUSTS, user)])][:count]
    return users[order], shared[order].astype(np.float32)
