"""The record that every rating model is fitted into.

    activation = intercept + user bias + item bias + user factors · item factors
    rating     = origin + span · (g(activation) if logistic else activation)

Fields are C-ordered arrays, Python scalars or records of those, so that kernels take the record
whole and an artifact stores it as plain arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Floats, Ints, Longs, Scale
from app.compiled import kernel
from app.engine.dataset import Dataset, Links
from app.engine.graph import RATED, TRUSTED_BY, TRUSTS, Graph, row_digest

FIXED_AT_ZERO = 1e12  # a prior precision for the bias of a model that has none


class Side(NamedTuple):
    """The users or the items: each one's vector, and the Gaussian prior to solve a new one under.

    A vector is its factors followed by its bias. Its prior mean is `prior_mean` plus, for each
    feature group, the sum of the weights that its row in that relation marks (trust edges count by
    their weight), divided by the row's length to the power `feature_power`.
    """

    vectors: Floats
    prior_mean: Floats
    prior_precision: Floats
    precision_per_rating: Floats  # added to the diagonal once for each rating
    feature_groups: Longs  # per group: relation, first row in `feature_weights`, row count
    feature_weights: Floats
    feature_power: float


class FactorModel(NamedTuple):
    users: Side
    items: Side
    intercept: float
    origin: float
    span: float
    logistic: bool
    noise_precision: float  # of (rating - origin) / span, on the same footing as the priors
    has_biases: bool
    # trust_pmf alone fills these three. A user's bias is their factors · shift, where shift is
    # the sum of the rated items' rows over the root of their count.
    item_shifts: Floats
    trustee_factors: Floats  # each edge is one more observation, g(factors · trustee's row)
    trust_precision: float
    low: float
    high: float
    mean: float
    error_variance: float  # of a typical prediction, in rating units
    user_digests: Longs  # of each user's ratings and edges as trained on


def make_side(
    vectors: Floats,
    prior_precision: Floats,
    *,
    prior_mean: Floats | None = None,
    precision_per_rating: Floats | None = None,
    features: Sequence[tuple[np.int64, Floats]] = (),
    feature_power: float = 0.5,
) -> Side:
    """`features` pairs a relation with one row of weights for each of its possible columns."""
    zeros = np.zeros(vectors.shape[1], np.float32)
    firsts = np.cumsum([0, *(len(weights) for _, weights in features)])
    groups = [(kind, firsts[at], len(weights)) for at, (kind, weights) in enumerate(features)]
    return Side(
        _packed(vectors),
        _packed(zeros if prior_mean is None else prior_mean),
        _packed(prior_precision),
        _packed(zeros if precision_per_rating is None else precision_per_rating),
        np.array(groups, np.int64).reshape(-1, 3),
        _packed(np.concatenate([vectors[:0], *(weights for _, weights in features)])),
        float(feature_power),
    )


def make_model(
    data: Dataset,
    users: Side,
    items: Side,
    *,
    noise_precision: float,
    intercept: float = 0.0,
    origin: float = 0.0,
    span: float = 1.0,
    logistic: bool = False,
    has_biases: bool = True,
    item_shifts: Floats | None = None,
    trustee_factors: Floats | None = None,
    trust_precision: float = 0.0,
) -> FactorModel:
    unused = users.vectors[:0, :-1]
    return FactorModel(
        users=users,
        items=items,
        intercept=float(intercept),
        origin=float(origin),
        span=float(span),
        logistic=logistic,
        noise_precision=float(noise_precision),
        has_biases=has_biases,
        item_shifts=_packed(unused if item_shifts is None else item_shifts),
        trustee_factors=_packed(unused if trustee_factors is None else trustee_factors),
        trust_precision=float(trust_precision),
        low=float(data.scale.low),
        high=float(data.scale.high),
        mean=float(data.ratings.values.mean(dtype=np.float64)),
        error_variance=float(data.ratings.values.var(dtype=np.float64)),
        user_digests=_digest_users(data.graph, data.user_count),
    )


def untrained_model(scale: Scale, mean: float) -> FactorModel:
    """A model with no rows. All is solved from its priors, so it serves shrunk means."""
    side = make_side(np.empty((0, 1), np.float32), np.full((1, 1), 5, np.float32))
    first = np.zeros(1, np.int32)
    data = Dataset(scale, 1, 1, Links(first, first, np.full(1, mean, np.float32)))
    model = make_model(data, side, side, noise_precision=1, origin=mean)
    return model._replace(
        error_variance=(scale.high - scale.low) ** 2 / 16, user_digests=model.user_digests[:0]
    )


def without_users(model: FactorModel, rows: Ints) -> FactorModel:
    """A copy that holds nothing about these users."""
    rows = rows[rows < len(model.user_digests)]
    vectors, digests = model.users.vectors.copy(), model.user_digests.copy()
    vectors[rows], digests[rows] = model.users.prior_mean, 0
    return model._replace(users=model.users._replace(vectors=vectors), user_digests=digests)


def _packed(array: Floats) -> Floats:
    return np.ascontiguousarray(array, np.float32)


@kernel
def _digest_users(graph: Graph, user_count: int) -> Longs:
    digests = np.empty((user_count, 2), np.int64)
    for user in range(user_count):
        digests[user, 0] = row_digest(graph, RATED, user)
        digests[user, 1] = row_digest(graph, TRUSTS, user) + row_digest(graph, TRUSTED_BY, user)
    return digests
