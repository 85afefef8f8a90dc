"""Lists and predictions by outside ids, from one model and the community as it stands now."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.community import Community
from app.data.graph import RATING_COUNT, UNKNOWN
from app.data.live import History, LiveCommunity
from app.rating.factors import FactorModel, untrained_model
from app.rating.predict import BASES, predict
from app.recommend import Query, Ranked, Ranker, Recommender, explain, untrained_ranker
from app.recommend.content.live import LiveContent
from app.recommend.diversity import POOL as DIVERSITY_POOL
from app.recommend.diversity import diversify
from app.recommend.orders import Audience, rank
from app.recommend.similar_items import (
    find_similar,
    is_known,
    rank_similar,
    with_similarity,
    without_met,
)
from app.recommend.similar_users import similar_users
from app.serving.answers import (
    ListedItem,
    Listing,
    Prediction,
    ScoredUser,
)
from app.serving.filters import Filters
from app.serving.options import ListOptions, Page
from app.serving.paging import read_cursor, write_cursor
from app.serving.reasons import worded

DECIMALS = 4
_UNITS = 10.0**DECIMALS
_NO_ROWS = np.empty(0, np.int32)
# By order: for a user of whom nothing is known, and for the others.
_STRATEGIES = {
    "best": ("popular", "personalized"),
    "predicted_rating": ("best_rated", "predicted_rating"),
}  # any other order is its own strategy


class Learned(NamedTuple):
    version: int
    model: FactorModel
    ranker: Ranker
    trained_on: Community | None = None  # if it may not be the one that is served


class Engine:
    """Before any training it answers from means and popularity."""

    def __init__(
        self, community: Community, learned: Learned | None = None, public_ratings: bool = False
    ) -> None:
        self.community, self.scale = LiveCommunity(community), community.scale
        self.version = learned.version if learned else None
        self.public_ratings = public_ratings
        self._ranker = learned.ranker if learned else untrained_ranker()
        self._content = LiveContent(self._ranker.content, learned and learned.model.item_codes)
        self._content.follow(self.community, community, learned and learned.trained_on)
        self._recommender = Recommender(self._ranker, public_ratings, self._content)
        self.filters = Filters(self.community)
        # A job that found no ratings leaves a model without rows.
        self._trained_model = learned.model if learned and len(learned.model.item_counts) else None
        self._current: tuple[object, FactorModel] | None = None
        self._recommender.prepare(self._list_model, self.community.graph)

    @property
    def model(self) -> FactorModel:
        """On today's scale, and if untrained, around today's mean."""
        trained, (low, high) = self._trained_model, self.scale
        codes = self._content.rating_codes
        inputs = (low, high, len(codes) if trained else self.community.changes_held)
        if self._current is None or self._current[0] != inputs:
            if trained:
                model = trained._replace(low=float(low), high=float(high), item_codes=codes)
            else:
                model = untrained_model(self.scale, self.community.mean_rating((low + high) / 2))
            self._current = (inputs, model)
        return self._current[1]

    def recommend(
        self,
        user_id: str | None,
        options: ListOptions,
        extra: History | None = None,
        page: Page | None = None,
    ) -> Listing:
        """`extra` counts for this one answer, on top of anything that the user has stored."""
        live, shown = self.community, read_cursor(options.cursor)
        user = UNKNOWN if user_id is None else live.users.row(user_id)
        query, alike = self._query(options, shown, page), None
        seed = options.similar_to
        if seed is not None and is_known(live, self._content, live.items.row(seed)):
            with self._row_of(user, extra) as row:
                unmet = without_met(live.graph, row, query)
            alike = find_similar(self._recommender, live, seed, unmet)
        with self._row_of(user, extra) as row:
            audience = Audience(self._recommender, self._list_model, live, row, user)
            ranked = rank_similar(audience, query, alike) if alike else rank(audience, query)
            if options.diversity:
                ranked = diversify(audience, ranked, options.n, options.diversity)
            if seed is not None and alike is None and query.order == "best":
                ranked = ranked._replace(scores=np.zeros_like(ranked.scores))  # none is alike
            items = self._listed(audience, ranked, options, seed if alike else None)
        cursor = None
        if len(items) == options.n:
            fingerprints = [live.label(item).fingerprint for item in ranked.items.tolist()]
            cursor = write_cursor([*shown, *fingerprints])
        if page:
            page.items += ranked.items.tolist()
        strategies = _STRATEGIES.get(query.order, (query.order, query.order))
        return {
            "user_id": user_id,
            "model_version": self.version,
            "strategy": "similar" if alike else strategies[ranked.is_personal],
            "items": items,
            "next_cursor": cursor,
        }

    def predict(
        self, user_ids: Sequence[str | None], item_ids: Sequence[str], extra: History | None = None
    ) -> list[Prediction]:
        """With `extra`, the pairs are all of one user."""
        live = self.community
        users, items = live.users.rows([id_ or "" for id_ in user_ids]), live.items.rows(item_ids)
        with self._row_of(int(users[0]) if len(users) else UNKNOWN, extra) as row:
            if extra:
                users.fill(row)
            self._recommender.prepare(model := self.model, live.graph)
            found = predict(model, live.graph, users, items, self._recommender.solved)
        given = found.given
        figures = np.array(found[:3]).round(DECIMALS)
        ratings, lows, highs = figures.clip(*self.scale).tolist()
        predictions: list[Prediction] = [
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
        for place in (given == given).nonzero()[0].tolist():
            predictions[place]["rating"] = float(str(given[place]))  # 3.7, not 3.70000005
        return predictions

    def similar_users(self, user_id: str, count: int) -> list[ScoredUser]:
        live = self.community
        user = live.users.row(user_id)
        audience = Audience(self._recommender, self._list_model, live, user, user)
        rows, scores = similar_users(audience, count)
        return [
            {"user_id": live.users[row], "score": score}
            for row, score in zip(rows.tolist(), _rounded(scores), strict=True)
        ]

    def split_item_ids(self, values: Sequence[str]) -> list[str]:
        """An id may hold a comma itself, so only a value that names no item is split."""
        row = self.community.items.row
        return [id_ for one in values for id_ in (one.split(",") if row(one) == UNKNOWN else [one])]

    @property
    def _list_model(self) -> FactorModel | None:
        return self.model if self.community.graph.ledger[RATING_COUNT] else None

    def _row_of(self, user: int, extra: History | None) -> AbstractContextManager[int]:
        return nullcontext(user) if extra is None else self.community.visitor(user, extra)

    def _listed(
        self, audience: Audience, ranked: Ranked, options: ListOptions, like: str | None
    ) -> list[ListedItem]:
        live, model, (low, high) = self.community, audience.model, self.scale
        labels = map(live.label, ranked.items.tolist())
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
            found = explain.explain(audience, ranked, options.order)
            if like is not None:
                found = with_similarity(found, live.items.row(like))
            for item, reasons in zip(items, found, strict=True):
                item["reasons"] = [worded(live, one, options.name_users) for one in reasons]
        return items

    def _query(self, options: ListOptions, shown: Sequence[int], page: Page | None) -> Query:
        live, excluded, evidence_key = self.community, _NO_ROWS, None
        if shown or options.exclude or page or options.similar_to is not None:
            rows = [row for one in shown for row in live.items.rows_with_fingerprint(one)]
            named = self._known_items([*options.exclude, options.similar_to or ""])
            excluded = np.append(named, np.array(rows + (page.items if page else []), np.int32))
        if page and not options.explain and options.similar_to is None:
            evidence_key = (page, live.changes_held, options.repeats)
        needs_ratings, offered = options.order == "predicted_rating", options.candidates
        return Query(
            count=max(options.n, DIVERSITY_POOL) if options.diversity else options.n,
            order="best" if needs_ratings and self._list_model is None else options.order,
            novelty=options.novelty,
            repeats=options.repeats,
            filter=self.filters.matching(options.categories, options.filter),
            excluded=excluded,
            shown=len(shown),
            candidates=None if offered is None else self._known_items(offered),
            explain=options.explain,
            evidence_key=evidence_key,
        )

    def _known_items(self, item_ids: Sequence[str]) -> Ints:
        rows = self.community.items.rows(item_ids)
        return rows.compress(rows != UNKNOWN)


def _rounded(values: Floats) -> list[float]:
    """On a few values this is several times as quick as numpy."""
    return [round(value * _UNITS) / _UNITS for value in values.tolist()]
