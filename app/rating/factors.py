"""The record that every rating model is fitted into.

    activation = intercept + user bias + item bias + user factors · item factors
    rating     = origin + span · (g(activation) if logistic else activation)

A model with `levels` is ordinal: its rating is origin + the mean level (see `levels.py`).

Fields are C-ordered arrays, Python scalars or records of those, so that kernels take the record
whole and an artifact stores it as plain arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.arrays import Doubles, Floats, Ints, Longs, Scale
from app.data.dataset import Coo, Dataset
from app.data.graph import (
    BLOCKED_BY,
    BLOCKS,
    RATED,
    RATERS,
    TRUSTED_BY,
    TRUSTS,
    Graph,
    row,
    row_digest,
)
from app.jit.compiled import inner, kernel
from app.rating.standing import UNLIMITED

FIXED_AT_ZERO = 1e12  # a prior precision for the bias of a model that has none
BIAS_SHRINKAGE = 5.0  # imagined ratings at the global mean, where nothing better is known
NORMAL_95TH_PERCENTILE = 1.645
# A feature group of two rows. The first counts log(ratings) times. The second is what ratings add
# to a usual member's prior mean; it is a newcomer's cold-start prior, and fades with ratings.
LOG_COUNT = np.int64(-1)


class Ordinal(NamedTuple):
    """What one side of an ordinal model needs beyond its Gaussian prior."""

    scale_concentration: float = 0.0  # imagined ratings that hold a scale at 1
    # Not knowing a vector adds doubt / (1 + doubt_decay · ratings) to the variance of a score.
    # Artifacts store these two names.
    doubt: float = 0.0
    doubt_decay: float = 0.0
    usual_log_count: float = 0.0


class Side(NamedTuple):
    """The users or the items: each one's vector, and the Gaussian prior to solve a new one under.

    A vector is its factors, then its bias, and in an ordinal model its scale and its variance.
    Its prior mean is `prior_mean` plus, for each feature group, the sum of the weights that its
    row in that relation marks (trust edges count by their weight), divided by the row's length n
    to the power `feature_power`. A row of ratings counts (n − feature_discount) / n of that.
    """

    vectors: Floats
    prior_mean: Floats
    prior_precision: Floats
    precision_per_rating: Floats  # added to the diagonal once for each rating
    feature_groups: Longs  # per group: relation, first row in `feature_weights`, row count
    feature_weights: Floats
    feature_power: float
    feature_discount: float
    ordinal: Ordinal


class FactorModel(NamedTuple):
    users: Side
    items: Side
    intercept: float
    origin: float
    span: float
    logistic: bool
    levels: Floats
    noise_precision: float  # of (rating - origin) / span or the score, as the priors are
    has_biases: bool
    # trust_pmf alone fills these three. A user's bias is their factors · shift, where shift is
    # the sum of the rated items' rows over the root of their count.
    item_shifts: Floats
    trustee_factors: Floats  # each edge is one more observation, g(factors · trustee's row)
    trust_precision: float
    low: float
    high: float
    mean: float
    deviation: float  # of the ratings about their mean
    interval_reach: float  # half of a 90% interval, in units of a prediction's spread
    user_digests: Longs  # per user as trained on: digests of ratings and edges, number of ratings
    # Trained vector minus solved vector, so that a new rating moves a user by its own worth alone.
    user_corrections: Floats
    item_counts: Ints  # of the ratings at the time of training
    newcomer_allowance: float  # see `standing.py`
    # What an item's text adds to its prior mean: its code times the weights. Both may be empty.
    item_codes: Floats
    code_weights: Floats


def make_side(
    vectors: Floats,
    prior_precision: Floats | Doubles,
    *,
    prior_mean: Floats | None = None,
    precision_per_rating: Floats | None = None,
    features: Sequence[tuple[np.int64, Floats]] = (),
    feature_power: float = 0.5,
    feature_discount: float = 0.0,
    ordinal: Ordinal | None = None,
) -> Side:
    """`features` pairs a relation with one row of weights for each of its possible columns."""
    zeros = np.zeros((1, len(prior_precision)), np.float32)
    firsts = np.cumsum([0, *(len(weights) for _, weights in features)])
    groups = [(kind, firsts[at], len(weights)) for at, (kind, weights) in enumerate(features)]
    return Side(
        _packed(vectors),
        _packed(zeros[0] if prior_mean is None else prior_mean),
        _packed(prior_precision),
        _packed(zeros[0] if precision_per_rating is None else precision_per_rating),
        np.array(groups, np.int64).reshape(-1, 3),
        _packed(np.concatenate([zeros[:0], *(weights for _, weights in features)])),
        float(feature_power),
        float(feature_discount),
        Ordinal(*map(float, ordinal or ())),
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
    levels: Floats | None = None,
    has_biases: bool = True,
    item_shifts: Floats | None = None,
    trustee_factors: Floats | None = None,
    trust_precision: float = 0.0,
) -> FactorModel:
    unused = np.empty((0, len(users.prior_mean) - 1), np.float32)
    model = FactorModel(
        users=users,
        items=items,
        intercept=float(intercept),
        origin=float(origin),
        span=float(span),
        logistic=logistic,
        levels=_packed(unused if levels is None else levels),
        noise_precision=float(noise_precision),
        has_biases=has_biases,
        item_shifts=_packed(unused if item_shifts is None else item_shifts),
        trustee_factors=_packed(unused if trustee_factors is None else trustee_factors),
        trust_precision=float(trust_precision),
        low=float(data.scale.low),
        high=float(data.scale.high),
        mean=float(data.ratings.values.mean(dtype=np.float64)),
        deviation=float(data.ratings.values.std(dtype=np.float64)),
        interval_reach=NORMAL_95TH_PERCENTILE,
        user_digests=np.empty((len(users.vectors), 3), np.int64),
        user_corrections=unused,
        item_counts=np.diff(data.by_item.starts[: len(items.vectors) + 1]).astype(np.int32),
        newcomer_allowance=UNLIMITED,
        item_codes=unused,
        code_weights=unused,
    )
    if len(users.vectors):  # so that the service never has to compile this
        _digest_users(data.graph, model.user_digests)
    return model


def untrained_model(scale: Scale, mean: float) -> FactorModel:
    """A model with no rows. All is solved from its priors, so it serves shrunk means."""
    side = make_side(np.empty((0, 1), np.float32), np.full((1, 1), BIAS_SHRINKAGE, np.float32))
    first = np.zeros(1, np.int32)
    data = Dataset(scale, 1, 1, Coo(first, first, np.full(1, mean, np.float32)))
    model = make_model(data, side, side, noise_precision=1, origin=mean)
    return model._replace(deviation=(scale.high - scale.low) / 4)


def without_users(model: FactorModel, rows: Ints) -> FactorModel:
    """A copy that holds nothing about these users, who are then as unknown."""

    def zeroed(per_user: Floats) -> Floats:
        copy = per_user.copy()
        copy[rows[rows < len(copy)]] = 0
        return copy

    def blanked(side: Side, by_user: Sequence[np.int64]) -> Side:
        weights = side.feature_weights.copy()
        for relation, first, count in side.feature_groups:
            if relation in by_user:
                weights[first + rows[rows < count]] = 0
        return side._replace(feature_weights=weights)

    rows = rows[(rows >= 0) & (rows < len(model.user_digests))]
    vectors, digests = model.users.vectors.copy(), model.user_digests.copy()
    size = len(model.users.prior_mean)
    vectors[rows, :size], vectors[rows, size:] = model.users.prior_mean, 1
    digests[rows] = 0
    return model._replace(
        users=blanked(model.users, (TRUSTS, TRUSTED_BY))._replace(vectors=vectors),
        items=blanked(model.items, (RATERS,)),
        trustee_factors=zeroed(model.trustee_factors),
        user_corrections=zeroed(model.user_corrections),
        user_digests=digests,
    )


@inner
def edge_digest(graph: Graph, user: int) -> np.int64:
    blocks = row_digest(graph, BLOCKS, user) + row_digest(graph, BLOCKED_BY, user)
    return row_digest(graph, TRUSTS, user) + row_digest(graph, TRUSTED_BY, user) + blocks


def _packed(array: Floats | Doubles) -> Floats:
    return np.ascontiguousarray(array, np.float32)


@kernel
def _digest_users(graph: Graph, digests: Longs) -> None:
    for user in range(len(digests)):
        digests[user, 0] = row_digest(graph, RATED, user)
        digests[user, 1] = edge_digest(graph, user)
        digests[user, 2] = len(row(graph, RATED, user)[0])
