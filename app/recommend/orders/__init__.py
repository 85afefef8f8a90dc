"""The orders that a list can be asked for. Each passes the same gate."""

from app.recommend.orders.audience import Audience
from app.recommend.orders.friends import rank_friends
from app.recommend.orders.onboarding import rank_onboarding
from app.recommend.orders.repeats import with_repeats
from app.recommend.orders.sitewide import rank_newest, rank_trending
from app.recommend.pipeline import Query, Ranked

__all__ = ["Audience", "rank"]

_ORDERS = {
    "trending": rank_trending,
    "newest": rank_newest,
    "friends": rank_friends,
    "onboarding": rank_onboarding,
}


def rank(audience: Audience, query: Query) -> Ranked:
    if query.order in _ORDERS:
        audience.read()
        return audience.ranked(*_ORDERS[query.order](audience, query))
    ranked = audience.best(query)
    if query.repeats and query.order == "best":
        return with_repeats(audience, query, ranked)
    return ranked
