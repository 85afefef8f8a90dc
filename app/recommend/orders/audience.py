"""Whom a list is for, and the steps that every order takes for them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints
from app.data.graph import ACTIONS, DAY, KIND_BITS, RECENT
from app.data.live import LiveCommunity
from app.data.rows import read_entries
from app.rating.factors import FactorModel
from app.recommend.config import CONFIG
from app.recommend.pipeline import Query, Ranked, Recommender
from app.recommend.retrieval.selection import admit_candidates
from app.recommend.retrieval.trending import count_likes
from app.recommend.sorting import best_places
from app.rules import now_microseconds

DORMANT_DAYS = 30

type Scored = tuple[Ints, NDArray[Any]]  # items and their scores, the best first


class Audience(NamedTuple):
    recommender: Recommender
    model: FactorModel | None
    live: LiveCommunity
    user: int  # may be a visitor's row
    identity: int

    def read(self) -> bool:
        """Comes before every other step but `best`."""
        return self.recommender.read(self.model, self.live.graph, self.user, self.identity)

    def now(self) -> int:
        """On a site whose data is old, time stands still at its latest action."""
        rows = (read_entries(self.live.graph, *row) for row in ((RECENT, 0), (ACTIONS, self.user)))
        now = now_microseconds()
        latest = max((int(row[2][-1]) >> KIND_BITS for row in rows if len(row[2])), default=now)
        return now if now - latest < DORMANT_DAYS * DAY else latest

    def best(self, query: Query) -> Ranked:
        graph = self.live.graph
        return self.recommender.recommend(self.model, graph, self.user, query, self.identity)

    def eligible(self, query: Query, offered: Ints | None = None) -> Ints:
        """Of the offered items or else of all, in their order, those that the request admits."""
        graph = self.live.graph
        if offered is None:
            offered = query.candidates
        elif query.candidates is not None:
            offered = offered[np.isin(offered, query.candidates)]
        if offered is None:
            count = len(graph.listable)
            offered = query.filter.members if query.filter else np.arange(count, dtype=np.int32)
        gate = self.recommender.gate(graph, self.user, query)
        items = np.empty(len(offered), np.int32)
        return items[: admit_candidates(gate, np.ascontiguousarray(offered, np.int32), items)]

    def likes(self, items: Ints) -> Floats:
        likes = np.empty(len(items), np.float32)
        count_likes(self.live.graph, np.ascontiguousarray(items, np.int32), likes)
        return likes

    def top(self, query: Query, items: Ints, weights: NDArray[Any]) -> Scored:
        """By weights that multiply, such as counts or chances, which `novelty` discounts."""
        if query.novelty:
            power = -CONFIG.novelty_penalty / 2 * query.novelty
            weights = weights * (1 + self.likes(items)) ** power
        best = best_places(weights, query.count)
        return items[best], weights[best]

    def ranked(self, items: Ints, scores: NDArray[Any]) -> Ranked:
        items = np.ascontiguousarray(items, np.int32)
        predicted = self.recommender.rate(self.model, self.live.graph, items)
        return Ranked(items, scores, predicted, self.recommender.is_personal)
