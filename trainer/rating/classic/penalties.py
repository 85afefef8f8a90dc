"""Squared-norm penalties, and the priors that they amount to in a served model."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag

from app.arrays import Floats
from app.rating.factors import FIXED_AT_ZERO, Side, make_side

NO_COUNT = 1e-6  # added to a count, so that a row without ratings still has a minimum


def row_penalties(strength: float, counts: Floats, by_count: bool) -> Floats:
    return strength * (counts + NO_COUNT if by_count else np.ones_like(counts))


def penalty_prior(strengths: list[float], by_count: bool) -> tuple[Floats, Floats]:
    """A penalty for each column, as a prior precision and its growth with each rating."""
    diagonal = np.array(strengths, np.float32)
    return np.diag(diagonal * (NO_COUNT if by_count else 1)), diagonal * by_count


def unbiased_side(
    factors: Floats,
    precision: Floats,
    per_rating: Floats | None = None,
    *,
    mean: Floats | None = None,
    features: tuple[np.int64, Floats] | None = None,
    **details: Any,
) -> Side:
    """Give everything the bias column that the engine expects, held at zero."""
    return make_side(
        _with_zero_bias(factors),
        block_diag(precision, np.full((1, 1), FIXED_AT_ZERO, np.float32)),
        prior_mean=None if mean is None else _with_zero_bias(mean),
        precision_per_rating=None if per_rating is None else _with_zero_bias(per_rating),
        features=[] if features is None else [(features[0], _with_zero_bias(features[1]))],
        **details,
    )


def _with_zero_bias(array: Floats) -> Floats:
    return np.insert(array, array.shape[-1], 0, axis=-1)
