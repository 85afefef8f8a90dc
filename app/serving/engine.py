"""Lists and predictions by outside ids, from one model and the community as it stands now."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.changes import Kind
from app.data.community import Community
from app.data.graph import ACTORS, CATEGORIES, RATING_COUNT, UNKNOWN
from app.data.live import History, LiveCommunity
from app.data.rows import read_row
from app.rating.factors import FactorModel, untrained_model
from app.rating.predict import BASES, predict
from app.recommend import Query, Ranker, Recommender, explain, similar, untrained_ranker
from app.rules import now_microseconds
from app.serving.answers import (
    ListedItem,
    Listing,
    NamedItem,
    Prediction,
    Reason,
    ScoredItem,
    ScoredUser,
)
from app.serving.filters import Filters
from app.serving.paging import read_cursor, write_cursor
from app.serving.reasons import phrase

DECIMALS = 4
_UNITS = 10.0**DECIMALS
_NO_ROWS = np.empty(0, np.int32)
# By order: for a user of whom nothing is known, and for the others.
_STRATEGIES = {
    "best": ("popular", "personalized"),
    "predicted_rating": ("best_rated", "predicted_rating"),
}


class ListOptions(NamedTuple):
    n: int = 10
    categories: Sequence[str] = ()
    exclude: Sequence[str] = ()
    candidates: Sequence[str] | None = None
    order: str = "best"
    repeats: bool = False
    novelty: float = 0.0
    explain: bool = False
    name_users: bool = False
    cursor: str | None = None


class Learned(NamedTuple):
    version: int
    model: FactorModel
    ranker: Ranker


class Engine:
    """Before any training it answers from means and popularity."""

    def __init__(
        self, community: Community, learned: Learned | None = None, public_ratings: bool = False
    ) -> None:
        self.community, self.scale = LiveCommunity(community), community.scale
        self.version = learned.version if learned else None
        self.public_ratings = public_ratings
        self._ranker = learned.ranker if learned else untrained_ranker()
        self._recommender = Recommender(self._ranker, public_ratings)
        self._filters = Filters(self.community)
        # A job that found no ratings leaves a model without rows.
        self._trained_model = learned.model if learned and len(learned.model.item_counts) else None
        self._current: tuple[object, FactorModel] | None = None

    def for_another_thread(self) -> Engine:
        """While nothing is written, several such copies may answer at once."""
        engine = copy(self)
        engine._recommender = Recommender(self._ranker, self.public_ratings)
        return engine

    @property
    def model(self) -> FactorModel:
        """On today's scale, and if untrained, around today's mean."""
        trained, (low, high) = self._trained_model, self.scale
        inputs = (low, high, None if trained else self.community.changes_held)
        if self._current is None or self._current[0] != inputs:
            if trained:
                model = trained._replace(low=float(low), high=float(high))
            else:
                model = untrained_model(self.scale, self.community.mean_rating((low + high) / 2))
            self._current = (inputs, model)
        return self._current[1]

    def recommend(
        self, user_id: str | None, options: ListOptions, extra: History | None = None
    ) -> Listing:
        """`extra` counts for this one answer, on top of anything that the user has stored."""
        user = UNKNOWN if user_id is None else self.community.users.row(user_id)
        if extra is None:
            return self._list(user_id, user, user, options)
        with self.community.visitor(user, extra) as visitor:
            return self._list(user_id, visitor, user, options)

    def predict(self, user_ids: Sequence[str], item_ids: Sequence[str]) -> list[Prediction]:
        live = self.community
        found = predict(
            self.model, live.graph, live.users.rows(user_ids), live.items.rows(item_ids)
        )
        figures = np.round((found.ratings, found.lows, found.highs), DECIMALS)
        ratings, lows, highs = figures.clip(*self.scale).tolist()
        return [
            {
                "user_id": user_id,
                "item_id": item_id,
                "predicted_rating": rating,
                "interval": [low, high],
                "basis": BASES[basis],
            }
            for user_id, item_id, rating, low, high, basis in zip(
                user_ids, item_ids, ratings, lows, highs, found.bases.tolist(), strict=True
            )
        ]

    def similar_items(self, item_id: str, count: int) -> list[ScoredItem]:
        live = self.community
        item = live.items.row(item_id)
        query = Query(count)
        if any(len(read_row(live.graph, known, item)[0]) for known in (ACTORS, CATEGORIES)):
            with live.visitor(
                UNKNOWN, [(Kind.EVENT, "", item_id, ("", now_microseconds()))]
            ) as seed:
                rows, scores, *_ = similar.similar_items(self._recommender, live.graph, seed, query)
        else:  # nothing is known of it, so it gets the popular list, with scores of zero
            query = query._replace(excluded=self._known_items([item_id]))
            rows = self._recommender.recommend(self._list_model, live.graph, UNKNOWN, query).items
            scores = np.zeros(len(rows), np.float32)
        return [
            {**self._named(row), "score": score}
            for row, score in zip(rows.tolist(), _rounded(scores), strict=True)
        ]

    def similar_users(self, user_id: str, count: int) -> list[ScoredUser]:
        live = self.community
        user = live.users.row(user_id)
        rows, scores = similar.similar_users(
            self._recommender, live.graph, user, count, self.model.mean
        )
        return [
            {"user_id": live.users[row], "score": score}
            for row, score in zip(rows.tolist(), _rounded(scores), strict=True)
        ]

    @property
    def _list_model(self) -> FactorModel | None:
        return self.model if self.community.graph.ledger[RATING_COUNT] else None

    def _list(self, user_id: str | None, row: int, user: int, options: ListOptions) -> Listing:
        live, model = self.community, self._list_model
        shown = read_cursor(options.cursor)
        query = self._query(options, shown)
        ranked = self._recommender.recommend(model, live.graph, row, query, user)
        low, high = self.scale
        labels = list(map(live.label, ranked.items.tolist()))
        scores, ratings = _rounded(ranked.scores), _rounded(ranked.predicted_ratings)
        items: list[ListedItem] = [
            {
                "item_id": item_id,
                "title": title,
                "score": score,
                "predicted_rating": model and (low if rating < low else min(rating, high)),
            }
            for (item_id, title, _), score, rating in zip(labels, scores, ratings, strict=True)
        ]
        if options.explain:
            if query.order != "best":
                self._recommender.retrieve(live.graph, row, Query(0, candidates=_NO_ROWS))
            found = explain.explain(self._recommender, model, live.graph, ranked.items)
            for item, reasons in zip(items, found, strict=True):
                item["reasons"] = [self._reason(one, options.name_users) for one in reasons]
        cursor = None
        if len(items) == options.n:
            cursor = write_cursor([*shown, *[label.fingerprint for label in labels]])
        return {
            "user_id": user_id,
            "model_version": self.version,
            "strategy": _STRATEGIES[options.order if model else "best"][ranked.is_personal],
            "items": items,
            "next_cursor": cursor,
        }

    def _query(self, options: ListOptions, shown: Sequence[int]) -> Query:
        items = self.community.items
        excluded = _NO_ROWS
        if shown or options.exclude:
            earlier = [row for one in shown for row in items.rows_with_fingerprint(one)]
            excluded = np.append(self._known_items(options.exclude), np.array(earlier, np.int32))
        candidates = None if options.candidates is None else self._known_items(options.candidates)
        admitted = self._filters.matching(options.categories)
        return Query(
            options.n,
            options.order,
            options.novelty,
            options.repeats,
            admitted,
            excluded,
            candidates,
        )

    def _known_items(self, item_ids: Sequence[str]) -> Ints:
        rows = self.community.items.rows(item_ids)
        return rows.compress(rows != UNKNOWN)

    def _named(self, item: int) -> NamedItem:
        item_id, title, _ = self.community.label(item)
        return {"item_id": item_id, "title": title}

    def _reason(self, found: explain.Reason, name_users: bool) -> Reason:
        listable = self.community.graph.listable
        items = [self._named(row) for row in found.items.tolist() if listable[row]]
        reason: Reason = {
            "kind": found.kind,
            "text": phrase(found.kind, items, len(found.users)),
            "weight": round(float(found.weight), DECIMALS),
        }
        if items:
            reason["items"] = items
        if len(found.users):
            reason["count"] = len(found.users)
            if name_users:
                reason["users"] = [self.community.users[row] for row in found.users.tolist()]
        return reason


def _rounded(values: Floats) -> list[float]:
    """On a few values this is several times as quick as numpy."""
    return [round(value * _UNITS) / _UNITS for value in values.tolist()]
