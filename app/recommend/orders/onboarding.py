"""What to ask a newcomer about: items that they may know, and whose answers tell the most."""

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import ACTIONS, DISMISSED
from app.data.rows import read_row
from app.recommend.likeness import category_cosines, taste_cosines
from app.recommend.orders.audience import Audience, Scored
from app.recommend.pipeline import Query

POOL = 200  # the best-known items, which are reordered; any others follow them
ANSWER_LIMIT = 40  # of actions, and of dismissals
ANSWER_NOISE = 0.3
SKIPPED = -0.5  # a dismissal, where a like is 1 and the lowest rating is −1
CATEGORY_SHARE = 0.2
CURIOSITY = 0.5  # how far questions lean to what the answers suggest that the user likes


def rank_onboarding(audience: Audience, query: Query) -> Scored:
    """Takes taste for a Gaussian process over items, and asks where it is least certain.

    score = √likes · exp(CURIOSITY · mean) · variance, given the answers and the questions before.
    """
    items, fame = _best_known(audience, query._replace(count=max(POOL, query.count)))
    answered, answers = _answers(audience)
    covariance = _covariance(audience, np.append(answered, items[:POOL]))
    known, means = len(answered), np.zeros(len(covariance))

    def observe(place: int) -> Floats:
        gains: Floats = covariance[place] / (covariance[place, place] + np.float32(ANSWER_NOISE))
        covariance[:] -= np.outer(gains, covariance[place])
        return gains

    for place, answer in enumerate(answers):
        means += observe(place) * (answer - means[place])
    weights = np.sqrt(fame[:POOL]) * np.exp(CURIOSITY * means[known:])
    order = np.arange(min(query.count, len(items)))
    scores = np.zeros(len(order))
    for step in range(min(len(order), POOL)):
        worth = weights * covariance.diagonal()[known:]
        order[step] = asked = worth.argmax()
        scores[step], weights[asked] = worth[asked], -1
        observe(known + int(asked))
    return items[order], scores


def _best_known(audience: Audience, query: Query) -> Scored:
    items = audience.eligible(query, audience.recommender.ranker.popular[: 4 * query.count])
    if len(items) < query.count:
        items = np.sort(audience.eligible(query))
    return audience.top(query, items, 1 + 2 * audience.likes(items))


def _answers(audience: Audience) -> tuple[Ints, Floats]:
    graph, user = audience.live.graph, audience.user
    met, ratings = (part[-ANSWER_LIMIT:] for part in read_row(graph, ACTIONS, user))
    skipped = read_row(graph, DISMISSED, user)[0][-ANSWER_LIMIT:]
    answers = np.append(2 * ratings.clip(0, 1) - 1, np.full(len(skipped), SKIPPED, np.float32))
    return np.append(met, skipped), answers


def _covariance(audience: Audience, items: Ints) -> Floats:
    """Categories alone place an item that the model does not know."""
    covariance = taste_cosines(audience.recommender.ranker.factors, items) * (1 - CATEGORY_SHARE)
    covariance += CATEGORY_SHARE * category_cosines(audience.live, items)
    scales = np.sqrt(covariance.diagonal() + np.float32(1e-6))
    covariance /= np.outer(scales, scales)
    np.fill_diagonal(covariance, 1)
    return covariance
