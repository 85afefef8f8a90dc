"""Orders that are the same for everyone. Each tries a short list before the whole catalogue."""

from weakref import WeakKeyDictionary

import numpy as np

from app.arrays import Floats, Ints
from app.data.catalogue import NOT_YET, LiveCatalogue
from app.data.graph import DAY, NEVER
from app.recommend.orders.audience import Audience, Scored
from app.recommend.pipeline import Query
from app.recommend.retrieval.trending import score_trending
from app.recommend.sorting import best_places

NEWEST_AT_HAND = 2048
TREND_UNITS = 100  # so that the slowest window shows in a rounded score

_newest: WeakKeyDictionary[LiveCatalogue, tuple[int, Ints]] = WeakKeyDictionary()


def rank_trending(audience: Audience, query: Query) -> Scored:
    graph = audience.live.graph
    items = audience.eligible(query, audience.recommender.leaders(graph))
    if len(items) < query.count:
        items = audience.eligible(query)
    items = np.sort(items)
    return audience.top(query, items, TREND_UNITS * _trend_scores(audience, items))


def rank_newest(audience: Audience, query: Query) -> Scored:
    """The score is the item's date, in days since 1970."""
    catalogue = audience.live.catalogue
    version, newest = _newest.get(catalogue, (-1, None))
    if version != catalogue.redatings:
        dates = catalogue.created[: len(audience.live.items)]
        dates = np.where(dates == NOT_YET, NEVER, dates)
        newest = best_places(dates, NEWEST_AT_HAND).astype(np.int32)
        _newest[catalogue] = catalogue.redatings, newest
    items = audience.eligible(query, newest)
    if len(items) < query.count:
        items = np.sort(audience.eligible(query))
    items = items[best_places(catalogue.created[items], query.count)]
    return items, catalogue.created[items] / DAY


def _trend_scores(audience: Audience, items: Ints) -> Floats:
    scores = np.empty(len(items), np.float32)
    score_trending(
        audience.live.graph, audience.recommender.ranker.site.undated_until, items, scores
    )
    return scores
