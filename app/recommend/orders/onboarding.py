"""What to ask a newcomer about: items that they may know, and whose answers tell the most."""

import numpy as np

from app.data.graph import ACTIONS
from app.data.rows import read_row
from app.recommend.likeness import category_cosines, taste_cosines
from app.recommend.orders.audience import Audience, Scored
from app.recommend.pipeline import Query

POOL = 200  # the best-known items, which are reordered; any others follow them
ANSWER_LIMIT = 50  # the newest
ANSWER_NOISE = 0.3


def rank_onboarding(audience: Audience, query: Query) -> Scored:
    """Each question is the one that leaves least unknown, given the answers and questions before.

    Taste is taken for a Gaussian process over items. An item's score is how well known it is,
    times the variance that remains at it.
    """
    live, ranker, size = audience.live, audience.recommender.ranker, max(POOL, query.count)
    items = audience.eligible(query, ranker.popular[: 4 * size])
    if len(items) < size:
        items = audience.eligible(query)
    fame = live.graph.trend_counts[items, 7] + live.graph.trend_counts[items, 15] + 1.0
    items, fame = audience.top(query._replace(count=size), items, fame)
    answered = read_row(live.graph, ACTIONS, audience.user)[0][-ANSWER_LIMIT:]
    pool = np.append(answered, items[:POOL])
    covariance = 0.8 * taste_cosines(ranker.factors, pool) + 0.2 * category_cosines(live, pool)
    np.fill_diagonal(covariance, 1)
    weights = np.append(np.zeros(len(answered)), fame[:POOL])
    order, scores = np.arange(len(items))[: query.count], np.zeros(len(items))[: query.count]
    for step in range(-len(answered), min(query.count, len(items), POOL)):
        asked = step + len(answered)
        if step >= 0:
            gains = weights * covariance.diagonal()
            asked = int(gains.argmax())
            order[step], scores[step], weights[asked] = asked - len(answered), gains[asked], 0
        covariance -= np.outer(covariance[asked], covariance[asked]) / (
            covariance[asked, asked] + ANSWER_NOISE
        )
    return items[order], scores
