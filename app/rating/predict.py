"""Predicted ratings, with their intervals and what they rest on."""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats, Ints, Longs
from app.data.graph import RATED, RATERS, Graph, row
from app.jit.borrowing import borrowed, small_step, spliced
from app.jit.compiled import inner, kernel
from app.rating.factors import BIAS_SHRINKAGE, FIXED_AT_ZERO, FactorModel, Side
from app.rating.foldin import code_digest, item_vector, user_vector
from app.rating.levels import LOWER, rating_moments

BASES = ("global_mean", "user_mean", "item_mean", "personalized", "trust", "category", "text")
TRUST_BASIS, CATEGORY_BASIS, TEXT_BASIS = map(BASES.index, ("trust", "category", "text"))
NOTHING, FEATURES, RATINGS = range(3)  # what is known of a user or an item
UNSEEN_DOUBT = 0.3  # the share of variance that each side adds when it has no ratings


class Predictions(NamedTuple):
    """Ratings and the ends of their 90% intervals, clipped to the scale."""

    ratings: Doubles
    lows: Doubles
    highs: Doubles
    bases: Ints  # indexes into BASES
    spreads: Doubles  # how far each rating is expected to miss, before calibration


def predict(model: FactorModel, graph: Graph, users: Ints, items: Ints) -> Predictions:
    order = users.argsort(kind="stable")  # so that each user is solved at most once
    figures, bases = np.empty((4, len(users))), np.empty(len(users), np.int32)
    _predict_in_order(model, graph, users, items, order, figures, bases)
    return Predictions(figures[0], figures[1], figures[2], bases, figures[3])


@spliced
def rate_vectors(
    model: FactorModel, graph: Graph, user: Floats, given: Floats, item: int, vector: Floats
) -> tuple[float, float]:
    """The unclipped rating and its variance, for a user's vector and the ratings they gave."""
    raters = 1 if model.has_biases else len(row(graph, RATERS, item)[0])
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


@inner
def level_margins(model: FactorModel, user: Floats, item: Floats) -> tuple[np.float32, np.float32]:
    """By how many deviations an ordinal score clears the first threshold, and the last."""
    model = borrowed(model)
    rank, levels = len(model.users.prior_mean) - 1, model.levels
    product, (scale, variance) = _product(user, item, rank), _score_spread(user, item, rank)
    sharpness = np.float32(1) / np.sqrt(variance)
    return (
        (product - scale * levels[1, LOWER]) * sharpness,
        (product - scale * levels[-1, LOWER]) * sharpness,
    )


@small_step
def _product(user: Floats, item: Floats, rank: int) -> np.float32:
    product: np.float32 = user[rank] + item[rank]
    for k in range(rank):
        product += user[k] * item[k]
    return product


@small_step
def _score_spread(user: Floats, item: Floats, rank: int) -> tuple[np.float32, np.float32]:
    """The scale and the variance of an ordinal score."""
    return user[rank + 1] * item[rank + 1], user[rank + 2] + item[rank + 2]


@inner
def _rating_moments(model: FactorModel, user: Floats, item: Floats) -> tuple[float, float]:
    """The mean and the variance. Only an ordinal model knows the variance."""
    model = borrowed(model)
    rank = len(model.users.prior_mean) - 1
    product = _product(user, item, rank)
    if len(model.levels):
        scale, variance = _score_spread(user, item, rank)
        mean, variance_of_rating = rating_moments(model.levels, product, scale, variance)
        return model.origin + mean, model.origin**2 + variance_of_rating
    activation = model.intercept + product
    fitted = 1 / (1 + np.exp(-activation)) if model.logistic else activation
    return float(model.origin + model.span * fitted), 0.0


@kernel
def _predict_in_order(
    model: FactorModel,
    graph: Graph,
    users: Ints,
    items: Ints,
    order: Longs,
    figures: Doubles,
    bases: Ints,
) -> None:
    model, graph = borrowed(model), borrowed(graph)
    at = 0
    while at < len(order):
        user = np.int64(users[order[at]]).item()
        taste, given = user_vector(model, graph, user), row(graph, RATED, user)[1]
        of_user = _evidence(model.users, graph, user, len(given))
        while at < len(order) and users[order[at]] == user:
            pair, item = order[at], np.int64(items[order[at]]).item()
            received = row(graph, RATERS, item)[1]
            vector = item_vector(model, graph, item)
            rating, variance = rate_vectors(model, graph, taste, given, item, vector)
            if not len(model.levels):
                doubt = UNSEEN_DOUBT / (1 + len(given)) + UNSEEN_DOUBT / (1 + len(received))
                variance = model.deviation**2 * (1 + doubt)
            rating, spread = min(max(rating, model.low), model.high), np.sqrt(variance)
            figures[0, pair], figures[3, pair] = rating, spread
            figures[1, pair] = max(rating - model.interval_reach * spread, model.low)
            figures[2, pair] = min(rating + model.interval_reach * spread, model.high)
            of_item = _evidence(model.items, graph, item, len(received))
            by_text = of_item == NOTHING and code_digest(model, item) != 0
            bases[pair] = TEXT_BASIS if by_text else _basis(of_user, of_item)
            at += 1


@inner
def _evidence(side: Side, graph: Graph, index: int, rating_count: int) -> int:
    if side.prior_precision[0, 0] > FIXED_AT_ZERO / 2:  # a baseline that ignores ratings
        return NOTHING
    if rating_count:
        return RATINGS
    for group in range(len(side.feature_groups)):
        relation, first = side.feature_groups[group, 0], side.feature_groups[group, 1]
        marks = row(graph, max(relation, RATED), index if relation > RATERS else -1)[0]
        for entry in range(len(marks)):
            is_trained = marks[entry] < side.feature_groups[group, 2]
            if is_trained and side.feature_weights[first + marks[entry], -1] != 0:
                return FEATURES
    return NOTHING


@inner
def _basis(of_user: int, of_item: int) -> int:
    if of_item == FEATURES:
        return CATEGORY_BASIS
    if of_user == FEATURES:
        return TRUST_BASIS
    return (of_user == RATINGS) + 2 * (of_item == RATINGS)
