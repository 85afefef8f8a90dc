"""Predicted ratings, with their intervals and what they rest on."""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats, Ints, Longs
from app.data.graph import NEVER, RATED, RATERS, Graph, degree, entries, seek
from app.jit.borrowing import small_step, whole
from app.jit.pinning import pinned
from app.rating.factors import BIAS_SHRINKAGE, FIXED_AT_ZERO, FactorModel, Side
from app.rating.foldin import SolvedItems, code_digest, current_vectors, no_solved_items
from app.rating.levels import rating_moments

BASES = ("global_mean", "user_mean", "item_mean", "personalized", "trust", "category", "text")
TRUST_BASIS, CATEGORY_BASIS, TEXT_BASIS = map(BASES.index, ("trust", "category", "text"))
NOTHING, FEATURES, RATINGS = range(3)  # what is known of a user or an item
UNSEEN_DOUBT = 0.3  # the share of variance that each side adds when it has no ratings
PAIRS_AT_ONCE = 8192


class Predictions(NamedTuple):
    """Ratings and the ends of their 90% intervals, clipped to the scale."""

    ratings: Doubles
    lows: Doubles
    highs: Doubles
    spreads: Doubles  # how far each rating is expected to miss, before calibration
    given: Floats  # NaN where the user has not rated the item
    bases: Ints  # indexes into BASES


def predict(
    model: FactorModel, graph: Graph, users: Ints, items: Ints, solved: SolvedItems | None = None
) -> Predictions:
    count, solved = len(users), solved or no_solved_items(model)
    figures = np.empty((4, count))
    found = Predictions(*figures, np.empty(count, np.float32), np.empty(count, np.int32))  # type: ignore[call-arg]
    order = users.argsort(kind="stable")  # so that a user is not solved for each of their pairs
    for first in range(0, count, PAIRS_AT_ONCE):
        pairs = order[first : first + PAIRS_AT_ONCE]
        own, met = (rows.take(pairs).astype(np.int32, copy=False) for rows in (users, items))
        tastes = current_vectors(model, graph, solved, RATED, own)
        vectors = current_vectors(model, graph, solved, RATERS, met)
        _predict_pairs(model, graph, own, met, tastes, vectors, pairs, found)
    return found


@small_step
def rate_vectors(
    model: FactorModel, graph: Graph, user: Floats, given: Floats, item: int, vector: Floats
) -> tuple[float, float]:
    """The unclipped rating and its variance, for a user's vector and the ratings they gave."""
    raters = 1 if model.has_biases else degree(graph, RATERS, item)
    if model.has_biases or (len(given) > 0 and raters > 0):
        return _rating_moments(model, user, vector)
    # A model without biases says nothing unless both sides have ratings.
    total = graph.item_totals[item] if raters else 0.0
    for entry in range(len(given)):
        total += given[entry]
    return shrunk_mean(total, len(given) + raters, model.mean), 0.0


@small_step
def shrunk_mean(total: float, count: int, mean: float) -> float:
    return (total + BIAS_SHRINKAGE * mean) / (count + BIAS_SHRINKAGE)


@small_step
def product_of(user: Floats, item: Floats, rank: int) -> np.float32:
    product: np.float32 = user[rank] + item[rank]
    for k in range(rank):
        product += user[k] * item[k]
    return product


@small_step
def _score_spread(user: Floats, item: Floats, rank: int) -> tuple[np.float32, np.float32]:
    """The scale and the variance of an ordinal score."""
    return user[rank + 1] * item[rank + 1], user[rank + 2] + item[rank + 2]


@small_step
def _rating_moments(model: FactorModel, user: Floats, item: Floats) -> tuple[float, float]:
    """The mean and the variance. Only an ordinal model knows the variance."""
    rank = len(model.users.prior_mean) - 1
    product = product_of(user, item, rank)
    if len(model.levels):
        scale, variance = _score_spread(user, item, rank)
        mean, variance_of_rating = rating_moments(model.levels, product, scale, variance)
        return model.origin + mean, model.origin**2 + variance_of_rating
    activation = model.intercept + product
    fitted = 1 / (1 + np.exp(-activation)) if model.logistic else activation
    return float(model.origin + model.span * fitted), 0.0


@pinned
def _predict_pairs(
    model: FactorModel,
    graph: Graph,
    users: Ints,
    items: Ints,
    tastes: Floats,
    vectors: Floats,
    places: Longs,
    into: Predictions,
) -> None:
    for at in range(len(places)):
        user, item, place = whole(users[at]), whole(items[at]), places[at]
        rated, given, stamps = entries(graph, RATED, user)
        received = degree(graph, RATERS, item)
        rating, variance = rate_vectors(model, graph, tastes[at], given, item, vectors[at])
        if not len(model.levels):
            doubt = UNSEEN_DOUBT / (1 + len(given)) + UNSEEN_DOUBT / (1 + received)
            variance = model.deviation**2 * (1 + doubt)
        rating, spread = min(max(rating, model.low), model.high), np.sqrt(variance)
        into.ratings[place], into.spreads[place] = rating, spread
        into.lows[place] = max(rating - model.interval_reach * spread, model.low)
        into.highs[place] = min(rating + model.interval_reach * spread, model.high)
        entry, is_rated = seek(rated, stamps, RATED, item, NEVER)
        into.given[place] = given[entry] if is_rated else np.nan
        of_user = _evidence(model.users, graph, user, len(given))
        of_item = _evidence(model.items, graph, item, received)
        by_text = of_item == NOTHING and code_digest(model, item) != 0
        into.bases[place] = TEXT_BASIS if by_text else _basis(of_user, of_item)


@small_step
def _evidence(side: Side, graph: Graph, index: int, rating_count: int) -> int:
    if side.prior_precision[0, 0] > FIXED_AT_ZERO / 2:  # a baseline that ignores ratings
        return NOTHING
    if rating_count:
        return RATINGS
    for group in range(len(side.feature_groups)):
        relation, first = side.feature_groups[group, 0], side.feature_groups[group, 1]
        marks = entries(graph, max(relation, RATED), index if relation > RATERS else -1)[0]
        for entry in range(len(marks)):
            is_trained = marks[entry] < side.feature_groups[group, 2]
            if is_trained and side.feature_weights[first + marks[entry], -1] != 0:
                return FEATURES
    return NOTHING


@small_step
def _basis(of_user: int, of_item: int) -> int:
    if of_item == FEATURES:
        return CATEGORY_BASIS
    if of_user == FEATURES:
        return TRUST_BASIS
    return (of_user == RATINGS) + 2 * (of_item == RATINGS)
