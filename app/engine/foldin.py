"""The current vector of a user or an item: as trained, or solved from what was written since."""

import numpy as np

from app.arrays import Floats
from app.compiled import inner, kernel
from app.engine.factors import FactorModel, Side
from app.engine.graph import RATED, RATERS, TRUSTED_BY, TRUSTS, Graph, row, row_digest
from app.engine.linalg import cholesky, solve_lower, solve_upper

GAUSS_NEWTON_STEPS = 6


@kernel
def user_vector(model: FactorModel, graph: Graph, user: int) -> Floats:
    if _is_as_trained(model, graph, user):
        return model.users.vectors[user]
    return solve_vector(model, graph, RATED, user)


@inner
def _is_as_trained(model: FactorModel, graph: Graph, user: int) -> bool:
    if not 0 <= user < len(model.user_digests):
        return False
    if row_digest(graph, RATED, user) != model.user_digests[user, 0]:
        return False
    uses_trust = model.trust_precision > 0
    for group in range(len(model.users.feature_groups)):
        uses_trust |= model.users.feature_groups[group, 0] != RATED
    if not uses_trust:
        return True
    edges = row_digest(graph, TRUSTS, user) + row_digest(graph, TRUSTED_BY, user)
    return bool(edges == model.user_digests[user, 1])


@inner
def item_vector(model: FactorModel, graph: Graph, item: int) -> Floats:
    if 0 <= item < len(model.items.vectors):
        return model.items.vectors[item]
    return solve_vector(model, graph, RATERS, item)


@kernel
def solve_vector(model: FactorModel, graph: Graph, relation: np.int64, index: int) -> Floats:
    """The most probable vector, with the other side held as trained."""
    is_user = relation == RATED
    side = model.users if is_user else model.items
    other = model.items if is_user else model.users
    others, ratings = row(graph, relation, index)
    trustees, weights = row(graph, TRUSTS, index if is_user and model.trust_precision else -1)
    size = len(side.prior_mean)
    mean = _prior_mean(side, graph, index)
    vector = mean.copy()

    shift = np.zeros(size, np.float32)
    for item in others:
        if is_user and item < len(model.item_shifts):
            for k in range(size - 1):
                shift[k] += model.item_shifts[item, k] / np.sqrt(len(others))

    design = np.empty(size, np.float32)
    step = np.empty(size, np.float32)
    for _ in range(GAUSS_NEWTON_STEPS if model.logistic else 1):
        precision = side.prior_precision.copy()
        for i in range(size):
            precision[i, i] += side.precision_per_rating[i] * len(others)
            step[i] = 0.0
            for k in range(size):
                step[i] += precision[i, k] * (mean[k] - vector[k])
        for entry in range(len(others) + len(trustees)):
            if entry < len(others):
                known = others[entry] < len(other.vectors)
                partner = other.vectors[others[entry]] if known else other.prior_mean
                for k in range(size - 1):
                    design[k] = partner[k] + shift[k]
                design[size - 1] = 1.0
                activation = model.intercept + partner[size - 1]
                target = (ratings[entry] - model.origin) / model.span
                weight = model.noise_precision
            else:
                trustee = trustees[entry - len(others)]
                if trustee >= len(model.trustee_factors):
                    continue
                for k in range(size - 1):
                    design[k] = model.trustee_factors[trustee, k]
                design[size - 1] = 0.0
                followers = max(len(row(graph, TRUSTED_BY, np.int64(trustee))[0]), 1)
                activation = 0.0
                target = weights[entry - len(others)] * np.sqrt(
                    followers / (len(trustees) + followers)
                )
                weight = model.trust_precision
            for k in range(size):
                activation += design[k] * vector[k]
            fitted = 1 / (1 + np.exp(-activation)) if model.logistic else activation
            slope = fitted * (1 - fitted) if model.logistic else 1.0
            for i in range(size):
                step[i] += weight * slope * (target - fitted) * design[i]
                scaled = np.float32(weight * slope * slope * design[i])
                for k in range(size):
                    precision[i, k] += scaled * design[k]
        cholesky(precision)
        solve_lower(precision, step)
        solve_upper(precision, step)
        for k in range(size):
            vector[k] += step[k]
    for k in range(size - 1):
        vector[size - 1] += vector[k] * shift[k]
    return vector


@inner
def _prior_mean(side: Side, graph: Graph, index: int) -> Floats:
    mean = side.prior_mean.copy()
    for group in range(len(side.feature_groups)):
        relation, first = side.feature_groups[group, 0], side.feature_groups[group, 1]
        marks, values = row(graph, relation, index)
        is_trust = TRUSTS <= relation <= TRUSTED_BY
        for entry in range(len(marks)):
            if marks[entry] < side.feature_groups[group, 2]:
                share = (values[entry] if is_trust else 1.0) / len(marks) ** side.feature_power
                for k in range(len(mean)):
                    mean[k] += share * side.feature_weights[first + marks[entry], k]
    return mean
