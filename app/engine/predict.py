"""Predicted ratings, with their intervals and what they rest on."""

from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats, Ints
from app.compiled import inner, kernel
from app.engine.factors import FactorModel
from app.engine.foldin import item_vector, user_vector
from app.engine.graph import RATED, RATERS, TRUSTS, Graph, row

BASES = ("global_mean", "user_mean", "item_mean", "personalized")
BIAS_SHRINKAGE = 5.0  # imagined ratings at the global mean
NORMAL_95TH_PERCENTILE = 1.645


class Predictions(NamedTuple):
    """Ratings and the ends of their 90% intervals, clipped to the scale."""

    ratings: Doubles
    lows: Doubles
    highs: Doubles
    bases: Ints  # indexes into BASES


def predict(model: FactorModel, graph: Graph, users: Ints, items: Ints) -> Predictions:
    order = np.argsort(users, kind="stable")  # so that each user is solved at most once
    ratings, spreads, bases = _predict_in_order(model, graph, users, items, order)
    ratings = ratings.clip(model.low, model.high)
    reach = NORMAL_95TH_PERCENTILE * spreads
    return Predictions(
        ratings,
        np.maximum(ratings - reach, model.low),
        np.minimum(ratings + reach, model.high),
        bases,
    )


@inner
def expected_rating(model: FactorModel, user: Floats, item: Floats) -> float:
    """The unclipped rating of a pair of vectors."""
    rank = len(user) - 1
    product = user[rank] + item[rank]
    for k in range(rank):
        product += user[k] * item[k]
    activation = model.intercept + product
    fitted = 1 / (1 + np.exp(-activation)) if model.logistic else activation
    return float(model.origin + model.span * fitted)


@kernel
def _predict_in_order(
    model: FactorModel, graph: Graph, users: Ints, items: Ints, order: Ints
) -> tuple[Doubles, Doubles, Ints]:
    ratings, spreads = np.empty(len(users)), np.empty(len(users))
    bases = np.empty(len(users), np.int32)
    taste, previous = model.users.prior_mean, -2
    for pair in order:
        user, item = np.int64(users[pair]), np.int64(items[pair])
        if user != previous:
            taste, previous = user_vector(model, graph, user), user
        given, received = row(graph, RATED, user)[1], row(graph, RATERS, item)[1]
        knows_user = len(given) > 0 or (model.has_biases and len(row(graph, TRUSTS, user)[0]) > 0)
        bases[pair] = knows_user + 2 * (len(received) > 0)
        if model.has_biases or (len(given) and len(received)):
            ratings[pair] = expected_rating(model, taste, item_vector(model, graph, item))
        else:
            known = given if len(given) else received
            lean = known.sum() - model.mean * len(known)
            ratings[pair] = model.mean + lean / (len(known) + BIAS_SHRINKAGE)
        doubt = 0.3 / (1 + len(given)) + 0.3 / (1 + len(received))
        spreads[pair] = np.sqrt(model.error_variance * (1 + doubt))
    return ratings, spreads, bases
